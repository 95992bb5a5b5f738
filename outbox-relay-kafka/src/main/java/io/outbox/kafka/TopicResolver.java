package io.outbox.kafka;

import static io.outbox.kafka.PartitionCountTracker.MAX_METADATA_AGE;

import io.outbox.kafka.PartitionAssigner.TopicAvailable;
import io.outbox.kafka.PartitionAssigner.TopicUnavailable;
import io.outbox.kafka.ProducerPool.PooledProducer;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Resolves the metadata of each topic in a batch. The producer is queried only for topics that are known to exist. */
record TopicResolver(
        MetadataClient metadataClient,
        TopicHealthCache healthCache,
        PartitionCountTracker partitionCounts,
        DeliveryDeadline deadline,
        Supplier<PooledProducer> producerSupplier) {

    private static final Duration TOPIC_ERROR_TTL = Duration.ofMillis(200);
    private static final PartitionAssigner UNRESOLVED = new TopicUnavailable(Outcome.UNSENT);

    void assignPartitions(List<PendingRecord> records) throws InterruptedException {
        long startNanos = deadline.getElapsedNanos();
        Map<String, PartitionAssigner> assigners = new HashMap<>();
        Set<String> topics = new LinkedHashSet<>();
        Map<String, Integer> maxExplicitPartitions = new HashMap<>();
        for (PendingRecord pending : records) {
            topics.add(pending.record.topic());
            if (pending.record.partition() != null) {
                maxExplicitPartitions.merge(pending.record.topic(), pending.record.partition(), Math::max);
            }
        }
        while (assigners.size() < topics.size() && deadline.allowsTopicResolution(startNanos)) {
            for (String topic : topics) {
                if (!assigners.containsKey(topic) && deadline.allowsTopicResolution(startNanos)) {
                    int maxPartition = maxExplicitPartitions.getOrDefault(topic, -1);
                    PartitionAssigner assigner = resolveTopic(topic, maxPartition, startNanos, assigners);
                    if (assigner != null) {
                        assigners.put(topic, assigner);
                    }
                }
            }
            if (assigners.size() < topics.size()) {
                long elapsedNanos = deadline.getElapsedNanos() - startNanos;
                Thread.sleep(Duration.ofNanos(elapsedNanos / 8).plusMillis(1));
            }
        }
        if (assigners.isEmpty()) {
            metadataClient.listTopics(deadline.getTimeSlices(4));
        }
        for (PendingRecord pending : records) {
            assigners.getOrDefault(pending.record.topic(), UNRESOLVED).assignPartition(pending);
        }
    }

    /** Returns null until current metadata of {@code topic} has arrived, and its partition count is stable. */
    private @Nullable PartitionAssigner resolveTopic(
            String topic, int maxExplicitPartition, long startNanos, Map<String, PartitionAssigner> assigners)
            throws InterruptedException {
        Duration queryTimeout = deadline.getTimeSlices(2);
        if (!healthCache.isTopicAvailable(topic)) {
            String cachedError = healthCache.findError(topic);
            if (cachedError != null) {
                return new TopicUnavailable(new Outcome.Blocked(cachedError));
            }
            Optional<String> error = metadataClient.findTopicError(topic, queryTimeout);
            if (error.isPresent()) {
                if (!healthCache.hasFailed(topic) && deadline.allowsMetadataPropagation(startNanos)) {
                    return null;
                }
                healthCache.blockTopic(topic, error.get(), TOPIC_ERROR_TTL);
                return new TopicUnavailable(new Outcome.Blocked(error.get()));
            }
            healthCache.markTopicAvailable(topic);
        }
        PooledProducer producer = producerSupplier.get();
        // Read before the partitions, which are then at least this recent.
        boolean metadataCurrent = producer.getMetadataAge().compareTo(MAX_METADATA_AGE) <= 0;
        List<PartitionInfo> partitions;
        try {
            partitions = producer.client.partitionsFor(topic);
        } catch (TimeoutException | InvalidTopicException e) {
            // A cause means that the broker reported a deleted or unauthorized topic, which the producer keeps polling.
            if (e.getCause() != null || e instanceof InvalidTopicException) {
                healthCache.invalidateTopic(topic);
                if (metadataClient.findTopicError(topic, queryTimeout).isPresent()) {
                    producer.abort();
                    assigners.values().removeIf(TopicAvailable.class::isInstance);
                }
            }
            return null;
        }
        if (!metadataCurrent) {
            // Unless throttling explains the delay, the refresh is waiting for an unresponsive broker.
            Duration explainedAge = MAX_METADATA_AGE.plus(producer.getMaxThrottleTime());
            if (!deadline.allowsMetadataPropagation(startNanos)
                    && producer.getMetadataAge().compareTo(explainedAge) > 0) {
                producer.abort();
                assigners.values().removeIf(TopicAvailable.class::isInstance);
            }
            return null;
        }
        if (maxExplicitPartition >= partitions.size()
                && metadataClient.queryPartitionCount(topic, queryTimeout) > partitions.size()) {
            // The topic has grown, and the producer's next refresh will show it.
            return null;
        }
        return partitionCounts.recordCount(topic, partitions.size())
                ? PartitionAssigner.of(partitions, healthCache)
                : null;
    }
}
