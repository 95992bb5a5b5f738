package io.outbox.benchmarks.debezium;

import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.ProducerFactory;
import io.outbox.benchmarks.node.Relay;
import io.outbox.benchmarks.node.TuningGoal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Gives each round a new slot or position in the binary log, so that Debezium never decodes another system's changes. A marker row goes ahead of
 * the round's events, and the timer starts only when the engine emits it, so that start-up is not counted.
 */
final class DebeziumRelay implements Relay {
    private final JdbcTemplate jdbc;
    private final Environment environment;
    private final ProducerFactory producers;
    private final String slot = "benchmark_" + ProcessHandle.current().pid();
    private final Path offsets;
    private final Path history;
    private final boolean onMySql;
    private TuningGoal goal = TuningGoal.THROUGHPUT;
    private String marker = "";
    private @Nullable RunningEngine engine;

    DebeziumRelay(JdbcTemplate jdbc, Environment environment) {
        this.jdbc = jdbc;
        this.environment = environment;
        this.producers = new ProducerFactory(environment);
        this.offsets = Path.of(System.getProperty("java.io.tmpdir"), slot + ".offsets");
        this.history = offsets.resolveSibling(slot + ".history");
        this.onMySql = environment.matchesProfiles("mysql");
        offsets.toFile().deleteOnExit();
    }

    @Override
    public void prepare(TuningGoal goal) {
        this.goal = goal;
        jdbc.execute("TRUNCATE outbox");
        // An engine without a stored offset would skip the backlog, so it runs once to store one.
        marker = UUID.randomUUID().toString();
        try (RunningEngine first = start()) {
            do {
                insertMarker();
            } while (!first.pollMarker(Duration.ofMillis(100)));
        }
        marker = UUID.randomUUID().toString();
        insertMarker();
    }

    @Override
    public Instant startRelay() {
        engine = start();
        return engine.awaitMarker();
    }

    @Override
    public void stopRelay() {
        if (engine != null) {
            engine.close();
            engine = null;
            if (!onMySql) {
                // A slot that stays would keep the other systems' WAL from being recycled.
                jdbc.queryForList(
                        "SELECT pg_terminate_backend(active_pid, 10000) FROM pg_replication_slots WHERE slot_name = ? AND active",
                        slot);
                jdbc.queryForList("SELECT pg_drop_replication_slot(?)", slot);
            }
            try {
                Files.delete(offsets);
                Files.deleteIfExists(history);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private void insertMarker() {
        jdbc.update(
                DebeziumApplication.INSERT,
                Event.generateId().toString(),
                RecordConverter.MARKER_TOPIC,
                marker,
                "marker");
    }

    private RunningEngine start() {
        URI database = URI.create(
                environment.getRequiredProperty("spring.datasource.url").substring("jdbc:".length()));
        var settings = new Properties();
        settings.putAll(producers.getSettings("debezium", goal));
        // A profile removes a setting by giving it an empty value.
        settings.values().removeIf(""::equals);
        settings.putAll(Map.of(
                "database.hostname", database.getHost(),
                "database.port", String.valueOf(database.getPort()),
                "database.dbname", database.getPath().substring(1),
                "database.user", environment.getRequiredProperty("spring.datasource.username"),
                "database.password", environment.getRequiredProperty("spring.datasource.password"),
                "slot.name", slot,
                "offset.storage.file.filename", offsets.toString()));
        if (onMySql) {
            settings.put("table.include.list", database.getPath().substring(1) + ".outbox");
            settings.put("schema.history.internal.file.filename", history.toString());
        }
        RecordConverter converter =
                environment.matchesProfiles("capture") ? new RecordConverter.Changes() : new RecordConverter.Routed();
        return new RunningEngine(settings, producers.create(goal, new ByteArraySerializer()), converter, marker);
    }
}
