package io.outbox.benchmarks.debezium;

import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine.ChangeConsumer;
import io.debezium.engine.DebeziumEngine.RecordCommitter;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Works as Kafka Connect does: it sends without waiting, and commits an offset once all before it are acknowledged. */
final class KafkaForwarder implements ChangeConsumer<ChangeEvent<SourceRecord, SourceRecord>> {
    private record Batch(ChangeEvent<SourceRecord, SourceRecord> last, AtomicInteger unacknowledged) {}

    private final Producer<byte[], byte[]> producer;
    private final RecordConverter converter;
    private final String marker;
    private final CompletableFuture<Instant> markerSeen;
    private final Deque<Batch> inFlight = new ArrayDeque<>();
    private volatile @Nullable Exception failure;

    KafkaForwarder(
            Producer<byte[], byte[]> producer,
            RecordConverter converter,
            String marker,
            CompletableFuture<Instant> markerSeen) {
        this.producer = producer;
        this.converter = converter;
        this.marker = marker;
        this.markerSeen = markerSeen;
    }

    @Override
    public void handleBatch(
            List<ChangeEvent<SourceRecord, SourceRecord>> changes,
            RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
            throws InterruptedException {
        if (!changes.isEmpty()) {
            var batch = new Batch(changes.getLast(), new AtomicInteger());
            changes.forEach(change -> send(change.value(), batch.unacknowledged()));
            inFlight.add(batch);
        }
        if (failure != null) {
            throw new IllegalStateException("Kafka rejected a record", failure);
        }
        while (!inFlight.isEmpty() && inFlight.getFirst().unacknowledged().get() == 0) {
            committer.markProcessed(inFlight.removeFirst().last());
        }
        committer.markBatchFinished();
    }

    private void send(SourceRecord change, AtomicInteger unacknowledged) {
        String recordMarker = converter.extractMarker(change);
        if (recordMarker != null) {
            if (marker.equals(recordMarker)) {
                markerSeen.complete(Instant.now());
            }
            return;
        }
        unacknowledged.incrementAndGet();
        var _ = producer.send(converter.convert(change), (_, error) -> {
            if (error == null) {
                unacknowledged.decrementAndGet();
            } else {
                failure = error;
            }
        });
    }
}
