package io.outbox.benchmarks.node;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.jspecify.annotations.Nullable;

/** An interceptor in every system's producer, so that latency is measured at the same point for all. */
public final class AcknowledgementRecorder implements ProducerInterceptor<Object, Object> {
    // Static, because Kafka creates the instances.
    private static final Queue<Acknowledgement> recorded = new ConcurrentLinkedQueue<>();
    private static volatile boolean recording;

    static void start() {
        recorded.clear();
        recording = true;
    }

    static List<Acknowledgement> stop() {
        recording = false;
        return List.copyOf(recorded);
    }

    @Override
    public void onAcknowledgement(RecordMetadata metadata, @Nullable Exception exception) {
        if (recording && exception == null) {
            recorded.add(new Acknowledgement(metadata.partition(), metadata.offset(), Instant.now()));
        }
    }

    @Override
    public ProducerRecord<Object, Object> onSend(ProducerRecord<Object, Object> record) {
        return record;
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
