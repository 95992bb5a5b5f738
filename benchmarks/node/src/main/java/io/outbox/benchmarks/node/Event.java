package io.outbox.benchmarks.node;

import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;

public record Event(String topic, String key, String payload) {
    /** Time-ordered, which is the cheapest kind of id for a peer's primary key. */
    public static UUID generateId() {
        return new UUID(
                System.currentTimeMillis() << 16, ThreadLocalRandom.current().nextLong());
    }
}
