package io.outbox.kafka;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Sends a list of records once, without waiting for acknowledgements between them.
 *
 * <p>After a permanent failure even an idempotent producer sends the partition's later records. So if a failed record
 * precedes another with the same key in this attempt, the callback closes the producer. With at most one request in
 * flight, no later batch has been sent by then.
 */
final class SendAttempt {

    private static final Object ACKNOWLEDGED = new Object();

    private final List<PendingRecord> records;
    private final ProducerPool.PooledProducer producer;
    private final Thread callerThread = Thread.currentThread();
    private final AtomicReferenceArray<@Nullable Object> results;

    /** The number of records without a result, plus one until {@link #sendRecords} returns. */
    private final AtomicInteger pendingCount;

    private final CountDownLatch completionLatch = new CountDownLatch(1);
    private @Nullable Map<Object, Integer> lastIndexByKey;
    private int sentCount;
    private boolean rejectedSynchronously;

    SendAttempt(List<PendingRecord> records, ProducerPool.PooledProducer producer) {
        this.records = records;
        this.producer = producer;
        results = new AtomicReferenceArray<>(records.size());
        pendingCount = new AtomicInteger(records.size() + 1);
    }

    /** Stops at the first record that the producer rejects synchronously, for example when its buffer is full. */
    void sendRecords(DeliveryDeadline deadline) {
        while (sentCount < records.size()
                && !rejectedSynchronously
                && !producer.isAborted()
                && deadline.allowsWaiting()) {
            int index = sentCount;
            try {
                var _ = producer.client.send(records.get(index).toProducerRecord(), (_, e) -> storeResult(index, e));
            } catch (RuntimeException e) {
                if (!producer.isAborted()) {
                    throw e;
                }
                countDownPending(1);
            }
            sentCount++;
        }
        countDownPending(records.size() - sentCount + 1);
    }

    boolean awaitResults(Duration timeout) throws InterruptedException {
        return completionLatch.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    int getPendingCount() {
        return pendingCount.get();
    }

    List<PendingRecord> getUnacknowledgedRecords() {
        return IntStream.range(0, sentCount)
                .filter(index -> results.get(index) == null)
                .mapToObj(records::get)
                .toList();
    }

    /** Iterates in reverse: results may still arrive, and an acknowledgement must imply all earlier ones. */
    void reportResults(Consumer<PendingRecord> onAcknowledged, BiConsumer<PendingRecord, Exception> onFailed) {
        for (int index = sentCount - 1; index >= 0; index--) {
            Object result = results.get(index);
            if (result instanceof Exception error) {
                onFailed.accept(records.get(index), error);
            } else if (result != null) {
                onAcknowledged.accept(records.get(index));
            }
        }
    }

    private void storeResult(int index, @Nullable Exception error) {
        if (error != null) {
            if (Thread.currentThread().equals(callerThread)) {
                rejectedSynchronously = true;
            } else if (!producer.isAborted() && hasLaterRecordWithSameKey(index)) {
                producer.abort();
            }
        }
        results.set(index, error == null ? ACKNOWLEDGED : error);
        countDownPending(1);
    }

    private void countDownPending(int count) {
        if (pendingCount.addAndGet(-count) == 0) {
            completionLatch.countDown();
        }
    }

    /** Runs only on the producer's I/O thread. */
    private boolean hasLaterRecordWithSameKey(int index) {
        if (lastIndexByKey == null) {
            lastIndexByKey = new HashMap<>();
            for (int i = 0; i < records.size(); i++) {
                lastIndexByKey.put(records.get(i).record.orderingKey(), i);
            }
        }
        return lastIndexByKey.getOrDefault(records.get(index).record.orderingKey(), index) > index;
    }
}
