package io.outbox.kafka;

import io.outbox.kafka.KafkaErrorClassifier.ErrorScope;
import io.outbox.kafka.ProducerPool.PooledProducer;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** One call of {@link KafkaSink#deliver}: runs send attempts until each record has an outcome, or the deadline. */
final class BatchSender {

    /** Each attempt on a topic that rejects writes can close a producer, so attempts are at least this far apart. */
    private static final Duration TOPIC_RETRY_DELAY = Duration.ofSeconds(2);

    private final DeliveryDeadline deadline;
    private final MetadataClient metadataClient;
    private final ProducerPool producerPool;
    private final TopicHealthCache healthCache;
    private final PartitionCountTracker partitionCounts;
    private final QuotaThrottle throttle;
    private final int attemptByteLimit;
    private @Nullable PooledProducer producer;
    private boolean needsPartitionAssignment = true;
    private boolean bufferExhausted;
    private boolean lastAttemptFailed;
    private @Nullable KafkaException clusterError;

    BatchSender(
            DeliveryDeadline deadline,
            MetadataClient metadataClient,
            ProducerPool producerPool,
            TopicHealthCache healthCache,
            PartitionCountTracker partitionCounts,
            QuotaThrottle throttle) {
        this.deadline = deadline;
        this.metadataClient = metadataClient;
        this.producerPool = producerPool;
        this.healthCache = healthCache;
        this.partitionCounts = partitionCounts;
        this.throttle = throttle;
        attemptByteLimit = throttle.getAttemptByteLimit();
    }

    List<Outcome> sendBatch(List<OutboxRecord> records) throws InterruptedException {
        List<PendingRecord> batch = records.stream().map(PendingRecord::new).toList();
        Outcome defaultOutcome = Outcome.UNSENT;
        boolean completedNormally = false;
        try {
            runAttempts(batch);
            completedNormally = true;
            metadataClient.resetBackoff();
        } catch (InterruptException e) {
            // On shutdown, acknowledged records are still reported, so that they are not resent.
            Thread.currentThread().interrupt();
        } catch (KafkaException e) {
            defaultOutcome = new Outcome.Unavailable(KafkaErrorClassifier.describeError(e));
            if (KafkaErrorClassifier.classifyError(e) == ErrorScope.CLUSTER) {
                metadataClient.increaseBackoff(e);
            }
            producerPool.closeIdleProducers();
        } finally {
            if (producer != null) {
                if (!completedNormally) {
                    // Buffered records must not be sent after another relay has claimed their lanes.
                    producer.abort();
                }
                producerPool.releaseProducer(producer);
            }
        }
        Outcome fallback = defaultOutcome;
        return batch.stream()
                .map(pending -> Objects.requireNonNullElse(pending.outcome, fallback))
                .toList();
    }

    private void runAttempts(List<PendingRecord> batch) throws InterruptedException {
        List<PendingRecord> sendable = batch;
        while (!sendable.isEmpty() && deadline.allowsSending()) {
            throttle.checkBackoffElapsed();
            if (needsPartitionAssignment || producer == null || producer.isAborted()) {
                new TopicResolver(metadataClient, healthCache, partitionCounts, deadline, this::getProducer)
                        .assignPartitions(sendable);
                needsPartitionAssignment = false;
            } else {
                boolean limited = attemptByteLimit != QuotaThrottle.UNLIMITED;
                List<PendingRecord> selected = limited ? SendPlanner.limitBytes(sendable, attemptByteLimit) : sendable;
                List<PendingRecord> ordered = bufferExhausted ? SendPlanner.groupByPartition(selected) : selected;
                runAttempt(SendPlanner.planAttempt(ordered, lastAttemptFailed, healthCache.hasRecentFailure()));
            }
            sendable = SendPlanner.findSendableRecords(batch);
        }
    }

    private void runAttempt(SendPlanner.SendPlan plan) throws InterruptedException {
        PooledProducer attemptProducer = Objects.requireNonNull(producer);
        SendAttempt attempt = new SendAttempt(plan.records(), attemptProducer);
        lastAttemptFailed = false;
        List<PendingRecord> timedOut;
        Duration throttleTime;
        try {
            attempt.sendRecords(deadline);
            timedOut = awaitAcknowledgements(attempt, attemptProducer);
            throttleTime = attemptProducer.getMaxThrottleTime();
            if (!timedOut.isEmpty()) {
                attemptProducer.abort();
            }
        } finally {
            attempt.reportResults(this::markDelivered, (pending, e) -> handleFailure(pending, e, plan.isolated()));
        }
        if (clusterError != null) {
            throw clusterError;
        }
        if (throttleTime.isPositive()) {
            throttle.logThrottling(throttleTime);
        }
        if (!timedOut.isEmpty()) {
            blockUnresponsivePartitions(timedOut, plan.records());
        }
    }

    /** Returns the records that timed out. Throws if throttling caused the timeout. */
    private List<PendingRecord> awaitAcknowledgements(SendAttempt attempt, PooledProducer attemptProducer)
            throws InterruptedException {
        int previousPendingCount = attempt.getPendingCount();
        while (!attempt.awaitResults(deadline.getTimeSlices(1))) {
            List<PendingRecord> unacknowledged = attempt.getUnacknowledgedRecords();
            boolean stalled = attempt.getPendingCount() == previousPendingCount;
            if (!deadline.allowsWaiting()) {
                Duration throttleTime = attemptProducer.getMaxThrottleTime();
                // A throttle time shorter than the time slice does not explain a slice without acknowledgements.
                if (stalled ? throttleTime.compareTo(deadline.getTimeSlices(1)) >= 0 : throttleTime.isPositive()) {
                    throttle.recordTimeout(throttleTime, attemptByteLimit);
                    throw throttle.createException();
                }
                return unacknowledged;
            }
            if (unacknowledged.stream().allMatch(record -> healthCache.hasFailed(record.getTopicPartition()))) {
                return unacknowledged;
            }
            if (stalled) {
                metadataClient.checkBrokerReachable(deadline.getTimeSlices(1).dividedBy(2));
            }
            previousPendingCount = attempt.getPendingCount();
        }
        return List.of();
    }

    /**
     * If the cluster responds, a partition that acknowledged nothing is unavailable, provided that another partition
     * acknowledged records or that it also timed out before. Otherwise the broker or producer may only have been slow.
     */
    private void blockUnresponsivePartitions(List<PendingRecord> timedOut, List<PendingRecord> sent)
            throws InterruptedException {
        metadataClient.listTopics(deadline.getTimeSlices(2));
        Set<TopicPartition> responsive = sent.stream()
                .filter(pending -> pending.outcome instanceof Outcome.Delivered)
                .map(PendingRecord::getTopicPartition)
                .collect(Collectors.toSet());
        timedOut.stream()
                .filter(pending -> pending.outcome == null && !responsive.contains(pending.getTopicPartition()))
                .collect(Collectors.groupingBy(PendingRecord::getTopicPartition))
                .forEach((partition, records) -> {
                    if (healthCache.recordPartitionTimeout(partition) || !responsive.isEmpty()) {
                        String error = "Timed out waiting for partition " + partition + " to acknowledge records."
                                + " Its leader may be down, or it may have fewer replicas than min.insync.replicas.";
                        healthCache.blockPartition(partition, error, deadline.getTimeSlices(8));
                        records.forEach(pending -> pending.outcome = new Outcome.Blocked(error));
                    }
                });
    }

    private void markDelivered(PendingRecord pending) {
        pending.outcome = Outcome.DELIVERED;
        healthCache.markPartitionHealthy(pending);
    }

    private void handleFailure(PendingRecord pending, Exception error, boolean isolated) {
        if (error instanceof BufferExhaustedException) {
            bufferExhausted = true;
            return;
        }
        // The failure may have changed the producer's metadata for the topic.
        needsPartitionAssignment = true;
        ErrorScope scope = KafkaErrorClassifier.classifyError(error);
        if (scope == ErrorScope.TRANSIENT) {
            return;
        }
        String message = KafkaErrorClassifier.describeError(error);
        if (scope == ErrorScope.CLUSTER) {
            clusterError = (KafkaException) error;
        } else if (scope == ErrorScope.TOPIC) {
            healthCache.blockTopic(pending.record.topic(), message, TOPIC_RETRY_DELAY);
            pending.outcome = new Outcome.Blocked(message);
        } else if (isolated) {
            pending.outcome = scope == ErrorScope.RECORD ? new Outcome.Refused(message) : new Outcome.Blocked(message);
        } else {
            pending.needsIsolation = true;
        }
        lastAttemptFailed = true;
        healthCache.recordSendFailure();
    }

    private PooledProducer getProducer() {
        if (producer != null && producer.isAborted()) {
            producerPool.releaseProducer(producer);
            producer = null;
        }
        if (producer == null) {
            producer = producerPool.acquireProducer();
        }
        return producer;
    }
}
