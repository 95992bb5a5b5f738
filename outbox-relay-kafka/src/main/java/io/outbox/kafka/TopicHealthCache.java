package io.outbox.kafka;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Caches topic and partition errors, so that later deliveries do not wait for the same failure. Thread-safe. */
final class TopicHealthCache {

    private static final Duration RECENT_FAILURE_PERIOD = Duration.ofMinutes(1);

    private final LongSupplier nanoClock;
    private final Set<String> availableTopics = ConcurrentHashMap.newKeySet();
    private final Map<String, CachedError> topicErrors = new ConcurrentHashMap<>();
    private final Map<TopicPartition, CachedError> partitionErrors = new ConcurrentHashMap<>();
    private final Set<TopicPartition> timedOutPartitions = ConcurrentHashMap.newKeySet();
    private volatile long recentFailureEndNanos;

    TopicHealthCache(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        recentFailureEndNanos = nanoClock.getAsLong();
    }

    boolean isTopicAvailable(String topic) {
        return availableTopics.contains(topic);
    }

    void markTopicAvailable(String topic) {
        availableTopics.add(topic);
        topicErrors.remove(topic);
    }

    void invalidateTopic(String topic) {
        availableTopics.remove(topic);
    }

    void blockTopic(String topic, String error, Duration timeToLive) {
        invalidateTopic(topic);
        topicErrors.put(topic, new CachedError(error, nanoClock.getAsLong() + timeToLive.toNanos()));
    }

    void blockPartition(TopicPartition partition, String error, Duration timeToLive) {
        invalidateTopic(partition.topic());
        partitionErrors.put(partition, new CachedError(error, nanoClock.getAsLong() + timeToLive.toNanos()));
    }

    /** Returns true if the previous send to {@code partition} also timed out. */
    boolean recordPartitionTimeout(TopicPartition partition) {
        return !timedOutPartitions.add(partition);
    }

    void markPartitionHealthy(PendingRecord acknowledged) {
        if (!timedOutPartitions.isEmpty()) {
            partitionErrors.remove(acknowledged.getTopicPartition());
            timedOutPartitions.remove(acknowledged.getTopicPartition());
        }
    }

    @Nullable
    String findError(String topic) {
        return getUnexpiredError(topicErrors.get(topic));
    }

    @Nullable
    String findError(TopicPartition partition) {
        return getUnexpiredError(partitionErrors.get(partition));
    }

    /** Whether the last attempt failed, even if its cached error has expired. */
    boolean hasFailed(String topic) {
        return topicErrors.containsKey(topic);
    }

    boolean hasFailed(TopicPartition partition) {
        return partitionErrors.containsKey(partition);
    }

    void recordSendFailure() {
        recentFailureEndNanos = nanoClock.getAsLong() + RECENT_FAILURE_PERIOD.toNanos();
    }

    boolean hasRecentFailure() {
        return nanoClock.getAsLong() - recentFailureEndNanos < 0;
    }

    private @Nullable String getUnexpiredError(@Nullable CachedError cached) {
        return cached != null && nanoClock.getAsLong() - cached.expiryNanos() < 0 ? cached.error() : null;
    }

    private record CachedError(String error, long expiryNanos) {}
}
