package io.outbox.jdbc.internal.delivery;

/** The table from which a round reads. */
public enum EventSource {
    QUEUE,
    /** Held events that are due. They never return to the queue. */
    HELD
}
