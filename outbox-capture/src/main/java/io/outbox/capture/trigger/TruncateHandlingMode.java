package io.outbox.capture.trigger;

/** How TRUNCATE reaches consumers, on databases where it fires a trigger. */
public enum TruncateHandlingMode {
    /** As a delete of each row, which every consumer understands. TRUNCATE then takes about as long as DELETE. */
    DELETES,
    /** As one event with the {@code op} "t" and no key, as in Debezium. */
    EVENT
}
