package io.outbox.benchmarks.server;

import io.outbox.testservers.Database;
import io.outbox.testservers.DatabaseServer;
import io.outbox.testservers.KafkaProcess;
import io.outbox.testservers.Product;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import tools.jackson.databind.JsonNode;

/** Times each command and each of the dashboard's requests once, on five million events: a {@code backlog}, or {@code history}. */
public final class ServerRun {

    private static final int EVENTS = 5_000_000;
    private static final int DEAD = 1000;
    private static final int HELD = 99_000;
    private static final int KEYS = 10_000;

    private final Database database;
    private final ServerJar jar;

    private ServerRun(Database database, KafkaProcess kafka) {
        this.database = database;
        jar = new ServerJar(List.of(
                "--spring.datasource.url=" + database.url(),
                "--spring.datasource.username=" + database.user(),
                "--spring.datasource.password=" + database.password(),
                "--spring.kafka.bootstrap-servers=" + kafka.bootstrapServers(),
                "--outbox.retention=forever",
                "--outbox.retry.max-attempts=1"));
    }

    public static void main(String[] arguments) throws Exception {
        String scenario = String.join(" ", arguments);
        if (!List.of("backlog", "history").contains(scenario)) {
            System.err.println("Usage: benchmarks/run server backlog|history");
            System.exit(2);
        }
        try (DatabaseServer postgres = Product.POSTGRESQL.start(Map.of("max_wal_size", "8GB"));
                KafkaProcess kafka = KafkaProcess.start()) {
            kafka.createTopic("orders", 8);
            kafka.createTopic("refunds", 1, Map.of("max.message.bytes", "1000"));
            var run = new ServerRun(postgres.newDatabase(), kafka);
            run.installSchema();
            if (scenario.equals("backlog")) {
                run.fillQueue();
                run.timeCommands();
                run.timeDashboard();
            } else {
                run.timeHistoryCommands();
            }
        }
    }

    private void installSchema() throws Exception {
        database.execute(runCommand("sql", 0).at("/sql").asString());
        timeCall("status, with no events", () -> jar.runCommand("status", 0));
    }

    private void fillQueue() throws Exception {
        database.execute("""
                SELECT count(io_outbox.outbox_publish('refunds', (n %% %1$d)::text, repeat('x', CASE WHEN n <= %1$d THEN 2000 ELSE 256 END)))
                FROM generate_series(1, %2$d) n""".formatted(DEAD, DEAD + HELD));
        try (ServerJar.RunningServer server = jar.run()) {
            while (server.sendRequest("status").at("/subscriptions/0/queued").asLong() > 0) {
                Thread.sleep(Duration.ofSeconds(1));
            }
        }
        // As outbox_publish would write them, in a fraction of its time.
        database.execute("""
                INSERT INTO io_outbox.outbox_event (subscription, lane, position, id, topic, key, payload)
                SELECT 0, io_outbox.outbox_lane_of(key, position), position, gen_random_uuid(), 'orders', key, repeat('x', 256)::bytea
                FROM (SELECT nextval('io_outbox.outbox_position'), (n %% %d)::text::bytea FROM generate_series(1, %d) n) e (position, key)
                """.formatted(KEYS, EVENTS));
    }

    private void timeCommands() throws Exception {
        long estimate = runCommand("status", 0).at("/subscriptions/0/queued").asLong();
        System.out.printf("  which estimated %,d of %,d%n", estimate, EVENTS);
        timeCall("status, again", () -> jar.runCommand("status", 0));
        assertValue(1, runCommand("doctor", 1).at("/problems"));
        String id = runCommand("dead list", 0).at("/events/0/id").asString();
        assertValue(2000, runCommand("dead show " + id, 0).at("/payload/bytes"));
        assertValue(1, runCommand("dead retry " + id, 0).at("/retried"));
        runCommand("dead discard " + id, 0);
        assertValue(EVENTS / KEYS, runCommand("erase orders 1", 0).at("/erased"));
        runCommand("pause", 0);
    }

    private void timeDashboard() throws Exception {
        try (ServerJar.RunningServer server = timeCall("run, until the dashboard is served", jar::run)) {
            timeCall("dashboard: status", () -> server.sendRequest("status"));
            String id = timeCall(
                            "dashboard: dead events", () -> server.sendRequest("held?subscription=broker&only=dead"))
                    .at("/events/0/id")
                    .asString();
            timeCall("dashboard: show", () -> server.sendRequest("event?subscription=broker&id=" + id));
            timeCall("dashboard: retry", () -> server.sendRequest("action?do=retry&subscription=broker&id=" + id));
            timeCall("dashboard: discard", () -> server.sendRequest("action?do=discard&subscription=broker&id=" + id));
            timeCall("dashboard: resume", () -> server.sendRequest("action?do=resume&subscription=broker"));
            Thread.sleep(Duration.ofSeconds(2));
            timeCall(
                    "dashboard: pause, while draining",
                    () -> server.sendRequest("action?do=pause&subscription=broker"));
        }
        assertValue(DEAD - 2, runCommand("dead retry --all", 0).at("/retried"));
    }

    private void timeHistoryCommands() throws Exception {
        database.execute("""
                INSERT INTO io_outbox.outbox_history (position, published_at, id, topic, key, payload)
                SELECT nextval('io_outbox.outbox_position'), now(), gen_random_uuid(), 'orders', (n %% %d)::text::bytea, repeat('x', 256)::bytea
                FROM generate_series(1, %d) n""".formatted(KEYS, EVENTS));
        assertValue(EVENTS / KEYS, runCommand("erase orders 1", 0).at("/erased"));
        assertValue(EVENTS / KEYS, runCommand("replay broker --key=2", 0).at("/replayed"));
        assertValue(EVENTS - EVENTS / KEYS, runCommand("replay broker --all", 0).at("/replayed"));
        assertValue(EVENTS, runCommand("status --exact", 0).at("/subscriptions/0/queued"));
    }

    private JsonNode runCommand(String line, int exitCode) throws Exception {
        return timeCall(line, () -> jar.runCommand(line, exitCode));
    }

    private static <T> T timeCall(String name, Callable<T> work) throws Exception {
        long start = System.nanoTime();
        T result = work.call();
        System.out.printf("%-52s %6.2f s%n", name, (System.nanoTime() - start) / 1e9);
        return result;
    }

    private static void assertValue(long expected, JsonNode actual) {
        if (actual.asLong() != expected) {
            throw new IllegalStateException("Expected " + expected + ", but got " + actual);
        }
    }
}
