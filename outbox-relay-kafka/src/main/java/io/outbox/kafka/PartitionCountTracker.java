package io.outbox.kafka;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/**
 * Makes a key change its partition only once when a topic grows. No relay assigns partitions from metadata older than
 * {@link #MAX_METADATA_AGE}, and each waits longer than that before it uses a changed count. By then no producer, in
 * any process, still uses the previous count. Thread-safe.
 */
final class PartitionCountTracker {

    static final Duration METADATA_REFRESH_INTERVAL = Duration.ofSeconds(1);
    static final Duration MAX_METADATA_AGE = METADATA_REFRESH_INTERVAL.multipliedBy(2);

    /** Includes one second for the change to reach every broker. */
    private static final Duration TRANSITION_DELAY = MAX_METADATA_AGE.plusSeconds(1);

    private final LongSupplier nanoClock;
    private final Map<String, PartitionCount> countsByTopic = new ConcurrentHashMap<>();

    PartitionCountTracker(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
    }

    /** Returns whether keys of {@code topic} may be assigned with {@code partitionCount} now. */
    boolean recordCount(String topic, int partitionCount) {
        long nowNanos = nanoClock.getAsLong();
        PartitionCount current = countsByTopic.compute(topic, (_, previous) -> {
            if (previous == null) {
                return new PartitionCount(partitionCount, nowNanos);
            }
            return previous.count() == partitionCount
                    ? previous
                    : new PartitionCount(partitionCount, nowNanos + TRANSITION_DELAY.toNanos());
        });
        return nanoClock.getAsLong() - current.usableFromNanos() >= 0;
    }

    private record PartitionCount(int count, long usableFromNanos) {}
}
