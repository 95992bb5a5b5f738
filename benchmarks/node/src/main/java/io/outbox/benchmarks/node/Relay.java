package io.outbox.benchmarks.node;

import java.time.Instant;

/** The part of a system that moves events to Kafka. It starts out stopped, and uses no CPU while it is. */
public interface Relay {
    /** Called while stopped, before each round's first write. */
    default void prepare(TuningGoal goal) {}

    /** Returns the moment from which a drain is timed. */
    Instant startRelay();

    void stopRelay();
}
