package io.outbox.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.Outbox;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;
import org.awaitility.core.ThrowingRunnable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.StatementCallback;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A new database, the instances that capture it, and the events that they have sent. */
final class CaptureFixture implements AutoCloseable {

    static final Duration SHORT_INTERVAL = Duration.ofMillis(100);

    final Database database;
    final HikariDataSource pool = new HikariDataSource();
    final JdbcTemplate jdbc = new JdbcTemplate(pool);
    final boolean postgres;
    final String schema;
    private final Queue<OutboxRecord> receivedRecords = new ConcurrentLinkedQueue<>();
    private final List<Outbox> outboxes = new ArrayList<>();

    CaptureFixture(String... statements) {
        this(TestDatabases.newDatabase(), statements);
    }

    CaptureFixture(Database database, String... statements) {
        this.database = database;
        postgres = database.url().startsWith("jdbc:postgresql:");
        schema = postgres ? "public" : database.name();
        pool.setJdbcUrl(database.url());
        pool.setUsername(database.user());
        pool.setPassword(database.password());
        pool.setMaximumPoolSize(16);
        pool.setMinimumIdle(0);
        execute(statements);
    }

    /** Replaces double quotes with the database's identifier quotes. */
    void execute(String... statements) {
        for (String statement : statements) {
            jdbc.execute(postgres ? statement : statement.replaceAll("(?<!\\\\)\"(?=[^']*(?:'[^']*'[^']*)*$)", "`"));
        }
    }

    /** Executes {@code script} as the database's command-line client does. */
    void executeScript(String script) {
        jdbc.execute((StatementCallback<Boolean>) session -> {
            for (String statement : postgres ? List.of(script) : splitStatements(script)) {
                session.execute(statement);
            }
            return true;
        });
    }

    /** Splits a script for MySQL's client at its delimiters. */
    static List<String> splitStatements(String script) {
        List<String> statements = new ArrayList<>();
        for (String section : ("DELIMITER ;\n" + script + "\n").split("DELIMITER ", -1)) {
            if (!section.isEmpty()) {
                String[] delimiterAndRest = section.split("\n", 2);
                statements.addAll(List.of(delimiterAndRest[1].split(Pattern.quote(delimiterAndRest[0] + "\n"), 0)));
            }
        }
        return statements;
    }

    /** Returns an open transaction that has executed {@code statements}. */
    Connection beginTransaction(String... statements) throws SQLException {
        Connection connection = pool.getConnection();
        connection.setAutoCommit(false);
        for (String statement : statements) {
            connection.createStatement().execute(statement);
        }
        return connection;
    }

    String qualifyName(String table) {
        return schema + "." + table;
    }

    TriggerSettings.Builder createSettings(String... tables) {
        return TriggerSettings.builder(
                List.of(tables).stream().map(this::qualifyName).toArray(String[]::new));
    }

    Outbox createOutbox() {
        Outbox outbox = Outbox.builder(pool)
                .sink((records, _) -> {
                    receivedRecords.addAll(records);
                    return Collections.nCopies(records.size(), Outcome.DELIVERED);
                })
                .build();
        outboxes.add(outbox);
        return outbox;
    }

    /** An instance that has not started. */
    Capture createCapture(TriggerSettings.Builder settings) {
        return Capture.builder(createOutbox()).triggers(settings.build()).build();
    }

    /** An instance whose relay is not running yet. */
    Capture installCapture(TriggerSettings.Builder settings) {
        Capture capture = createCapture(settings);
        capture.start();
        return capture;
    }

    Capture startCapture(TriggerSettings.Builder settings) {
        Capture capture = installCapture(settings);
        outboxes.getLast().startRelay();
        return capture;
    }

    Capture startCapture(String... tables) {
        return startCapture(createSettings(tables));
    }

    void stopInstances() {
        outboxes.forEach(Outbox::close);
    }

    /** Waits until snapshots are complete and the queue is empty, and returns all received events. */
    List<Event> awaitEvents() {
        Outbox outbox = outboxes.getLast();
        outbox.startRelay();
        String pendingQuery = outbox.captureContext().qualifySchema("""
                SELECT 1 FROM io_outbox.outbox_capture WHERE progress LIKE '%"SNAPSHOT"%'
                UNION ALL SELECT 1 FROM io_outbox.outbox_event UNION ALL SELECT 1 FROM io_outbox.outbox_held LIMIT 1
                """);
        waitUntil(() -> assertThat(jdbc.queryForList(pendingQuery)).isEmpty());
        return getReceivedEvents();
    }

    List<Event> getReceivedEvents() {
        return receivedRecords.stream().map(Event::new).toList();
    }

    /** As {@link #awaitEvents}, and removes the events. */
    List<Event> takeEvents() {
        List<Event> events = awaitEvents();
        events.forEach(_ -> receivedRecords.remove());
        return events;
    }

    /** Takes the events and formats them, sorted by key and in order within each key. */
    List<String> takeSummary() {
        return takeEvents().stream()
                .sorted(Comparator.comparing(event -> event.record().topic() + event.key()))
                .map(Event::toString)
                .toList();
    }

    /** Returns the rows by key that result from applying every event. */
    Map<String, JsonNode> buildReplica() {
        Map<String, JsonNode> rows = new HashMap<>();
        for (Event event : awaitEvents()) {
            switch (event.op()) {
                case "t" -> rows.clear();
                case "d", "tombstone" -> rows.remove(event.key());
                default -> rows.put(event.key(), event.value().get("after"));
            }
        }
        return rows;
    }

    List<String> listTriggers() {
        return jdbc.queryForList(
                postgres
                        ? "SELECT tgname || ' ' || xmin FROM pg_trigger WHERE tgname ~ '^outbox_[0-9a-f]{16}_' ORDER BY 1"
                        : "SELECT concat(trigger_name, created) FROM information_schema.triggers WHERE trigger_schema = database() ORDER BY 1",
                String.class);
    }

    static void waitUntil(ThrowingRunnable assertion) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(40))
                .untilAsserted(assertion);
    }

    @Override
    public void close() {
        stopInstances();
        pool.close();
    }

    record Event(OutboxRecord record) {

        String key() {
            return record.key() == null ? null : new String(record.key(), UTF_8);
        }

        JsonNode value() {
            return JsonMapper.shared().readTree(record.payload());
        }

        String op() {
            return record.payload() == null ? "tombstone" : value().get("op").asString();
        }

        /** The operation, the key, and the rows that it has, without quotes. */
        @Override
        public String toString() {
            String rows = record.payload() == null ? "" : " " + value().get("before") + " " + value().get("after");
            return (op() + " " + key() + rows.replace(" null", "")).replace("\"", "");
        }
    }
}
