package io.outbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One header of an event. Names may repeat. The {@code value} array is not copied, and must not be modified. */
@SuppressWarnings("ArrayRecordComponent") // equals is overridden, and a copy on each read would slow the relay.
public record Header(String name, byte @Nullable [] value) {

    /** The name of the header that contains the event id. Every record has it. */
    public static final String ID = "id";

    /** The name of the optional header that contains the event type. */
    public static final String TYPE = "type";

    public Header(String name, byte @Nullable [] value) {
        this.name = requireNonNull(name, "header name must not be null");
        this.value = value;
    }

    /** Returns the value decoded as UTF-8. */
    public @Nullable String text() {
        return value == null ? null : new String(value, UTF_8);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Header header && name.equals(header.name) && Arrays.equals(value, header.value);
    }

    @Override
    public int hashCode() {
        return 31 * name.hashCode() + Arrays.hashCode(value);
    }

    /** Omits the value, because headers can contain credentials. */
    @Override
    public String toString() {
        return "Header[" + name + "]";
    }
}
