package io.outbox.kafka;

import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.errors.InterruptException;

/** Gives each delivery exclusive use of a producer, so that closing one affects no other delivery. Thread-safe. */
final class ProducerPool implements AutoCloseable {

    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);

    private final ProducerSettings settings;

    /** A topic with a lower {@code max.message.bytes} rejects full batches, which the producer splits and resends. */
    private final AdaptiveByteLimit batchLimit;

    private final LongSupplier nanoClock;
    private final Deque<PooledProducer> idleProducers = new ConcurrentLinkedDeque<>();
    private final AtomicBoolean started = new AtomicBoolean();
    private final Thread evictorThread =
            Thread.ofVirtual().name("outbox-kafka-evictor").unstarted(this::runEvictionLoop);
    private volatile boolean closed;

    ProducerPool(ProducerSettings settings, LongSupplier nanoClock) {
        this.settings = settings;
        this.nanoClock = nanoClock;
        batchLimit = new AdaptiveByteLimit(settings.getInt("batch.size"), nanoClock);
    }

    PooledProducer acquireProducer() {
        if (started.compareAndSet(false, true)) {
            evictorThread.start();
            // Only the first producer logs its configuration.
            return new PooledProducer(settings, batchLimit.getBytes());
        }
        int batchBytes = batchLimit.getBytes();
        for (PooledProducer producer = idleProducers.pollFirst();
                producer != null;
                producer = idleProducers.pollFirst()) {
            if (producer.batchBytes == batchBytes) {
                return producer;
            }
            producer.abort();
        }
        return ClientLogSuppressor.callWithoutInfoLogs(() -> new PooledProducer(settings, batchBytes));
    }

    void releaseProducer(PooledProducer producer) {
        if (producer.hasNewBatchSplits()) {
            batchLimit.reduceBelow(producer.batchBytes);
        }
        if (!producer.isAborted()) {
            producer.releasedAtNanos = nanoClock.getAsLong();
            idleProducers.addFirst(producer);
        }
        if (closed) {
            closeIdleProducers();
        }
    }

    void closeIdleProducers() {
        for (PooledProducer producer = idleProducers.pollFirst();
                producer != null;
                producer = idleProducers.pollFirst()) {
            producer.abort();
        }
    }

    @Override
    public void close() {
        closed = true;
        evictorThread.interrupt();
        closeIdleProducers();
    }

    /** An idle producer without a connection would log its reconnection attempts throughout an outage. */
    void evictDisconnectedProducers() {
        for (PooledProducer producer : List.copyOf(idleProducers)) {
            boolean connecting = nanoClock.getAsLong() - producer.releasedAtNanos <= CONNECT_TIMEOUT.toNanos();
            if (!connecting && producer.connectionCount.getAsDouble() == 0 && idleProducers.remove(producer)) {
                producer.abort();
            }
        }
    }

    private void runEvictionLoop() {
        while (!closed) {
            LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
            evictDisconnectedProducers();
        }
    }

    static final class PooledProducer {

        final KafkaProducer<byte[], byte[]> client;
        private final AtomicBoolean aborted = new AtomicBoolean();
        private final int batchBytes;
        private final DoubleSupplier connectionCount;
        private final DoubleSupplier splitCount;
        private final DoubleSupplier maxThrottleMillis;
        private final DoubleSupplier metadataAgeSeconds;
        private double lastSplitCount;
        private volatile long releasedAtNanos;

        private PooledProducer(ProducerSettings settings, int batchBytes) {
            this.batchBytes = batchBytes;
            client = new KafkaProducer<>(settings.toProducerConfig(batchBytes));
            connectionCount = findMetric("connection-count");
            splitCount = findMetric("batch-split-total");
            maxThrottleMillis = findMetric("produce-throttle-time-max");
            metadataAgeSeconds = findMetric("metadata-age");
        }

        /** The longest throttle time that a broker has imposed on this producer in about the last minute. */
        Duration getMaxThrottleTime() {
            // Without samples the metric is NaN, which converts to 0.
            return Duration.ofMillis((long) maxThrottleMillis.getAsDouble());
        }

        Duration getMetadataAge() {
            return Duration.ofMillis((long) (metadataAgeSeconds.getAsDouble() * 1000));
        }

        boolean isAborted() {
            return aborted.get();
        }

        /** Closes the producer and discards its buffer, without joining its I/O thread, which may be blocked. */
        void abort() {
            if (aborted.compareAndSet(false, true)) {
                boolean interrupted = Thread.currentThread().isInterrupted();
                // Even with a zero timeout, close joins that thread unless the caller is interrupted.
                Thread.currentThread().interrupt();
                try {
                    client.close(Duration.ZERO);
                } catch (InterruptException expected) {
                    // The producer is closed regardless.
                } finally {
                    if (Thread.interrupted() && interrupted) {
                        Thread.currentThread().interrupt();
                    }
                }
            }
        }

        private boolean hasNewBatchSplits() {
            double previousCount = lastSplitCount;
            lastSplitCount = splitCount.getAsDouble();
            return lastSplitCount > previousCount;
        }

        private DoubleSupplier findMetric(String name) {
            Metric metric = client.metrics().values().stream()
                    .filter(candidate -> candidate.metricName().name().equals(name))
                    .findFirst()
                    .orElseThrow();
            return () -> (Double) metric.metricValue();
        }
    }
}
