package io.outbox.benchmarks.debezium;

import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.connect.source.SourceRecord;

/** One run of the embedded engine, which cannot be restarted. */
final class RunningEngine implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private final CompletableFuture<Instant> markerSeen = new CompletableFuture<>();
    private final Producer<byte[], byte[]> producer;
    private final DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;
    private final Thread thread;

    RunningEngine(Properties settings, Producer<byte[], byte[]> producer, RecordConverter converter, String marker) {
        this.producer = producer;
        var _ = markerSeen.orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        // The Connect format skips the converters, which is the least work that the engine can do.
        engine = DebeziumEngine.create(Connect.class)
                .using(settings)
                .using((_, message, error) ->
                        markerSeen.completeExceptionally(new IllegalStateException(message, error)))
                .notifying(new KafkaForwarder(producer, converter, marker, markerSeen))
                .build();
        thread = Thread.ofPlatform().name("debezium").start(engine);
    }

    boolean pollMarker(Duration timeout) {
        return markerSeen
                .thenApply(_ -> true)
                .completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    Instant awaitMarker() {
        return markerSeen.join();
    }

    @Override
    public void close() {
        try (producer) {
            engine.close();
            thread.join();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
