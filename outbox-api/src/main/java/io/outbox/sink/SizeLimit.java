package io.outbox.sink;

/**
 * The maximum event size of a sink. An event's size is the bytes of its key, payload and headers, plus 8 for each
 * header and {@link #EVENT_OVERHEAD}.
 *
 * @param setting the name of the setting that raises the limit, for the error message
 */
public record SizeLimit(int bytes, String setting) {

    /** Bytes reserved for the header {@code id} and for the destination's framing. */
    public static final int EVENT_OVERHEAD = 144;

    /** The maximum event size of the outbox itself, for any sink. */
    public static final SizeLimit LARGEST = new SizeLimit(128 << 20, "the maximum event size of the outbox");
}
