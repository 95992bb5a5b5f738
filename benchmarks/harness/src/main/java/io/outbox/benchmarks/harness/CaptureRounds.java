package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.TuningGoal;
import io.outbox.benchmarks.node.Workload;
import io.outbox.benchmarks.node.WriteResult;
import java.time.Instant;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Change events of the tables t0 to t299, in a database with 700 more tables that are not captured. */
final class CaptureRounds {

    static final int CAPTURED_TABLE_COUNT = 300;
    private static final int TABLE_COUNT = 1_000;

    private CaptureRounds() {}

    static void createTables(JdbcTemplate sql) {
        for (int i = 0; i < TABLE_COUNT; i++) {
            createTable(sql, (i < CAPTURED_TABLE_COUNT ? "t" : "u") + i);
        }
    }

    static Map<String, Double> measureSteadyState(SystemUnderTest sut, Workload workload) {
        double rate = DeliveryRounds.measureSteadyRate(sut, workload);
        stopAndVerify(sut, workload);
        return Map.of("events_per_s", rate);
    }

    /** The writers run while nothing is relayed, which shows what the triggers alone cost them. */
    static Map<String, Double> backlog(SystemUnderTest sut, Workload workload) {
        sut.getWriter().prepare(TuningGoal.THROUGHPUT);
        WriteResult writeResult = sut.runTimed(() -> sut.getWriter().write(workload));
        double writing = Round.computeRate(workload.events(), writeResult.start(), writeResult.end());
        if (!sut.sendsEvents()) {
            return Map.of("written_per_s", writing);
        }
        double rate = drain(sut, workload.events());
        stopAndVerify(sut, workload);
        return Map.of("written_per_s", writing, "events_per_s", rate);
    }

    /** Replaces t0 with a filled table, times its snapshot, and then one statement that updates all its rows. */
    static Map<String, Double> measureLargeTable(SystemUnderTest sut, Workload workload) {
        var values = new HashMap<String, Double>();
        if (sut.system.equals("debezium")) {
            // It is set up to take no snapshots.
            return values;
        }
        int rows = workload.events();
        sut.sql.execute("DROP TABLE t0");
        createTable(sut.sql, "t0");
        sut.sql.update(
                "INSERT INTO t0 SELECT n, 'key-' || n % 10000, 19.99, repeat(md5(n::text), 3) FROM generate_series(1, ?) n",
                rows);
        sut.sql.execute("VACUUM ANALYZE t0");
        if (sut.sendsEvents()) {
            values.put("snapshot_rows_per_s", drain(sut, rows));
            checkEachRowOnce(sut, rows, "r");
            sut.topics.deleteRecords();
        }
        values.putAll(sut.runTimed(() -> {
            Instant start = Instant.now();
            sut.sql.execute("UPDATE t0 SET amount = amount + 1");
            double update = Round.computeMillis(start, Instant.now());
            return sut.sendsEvents()
                    ? Map.of(
                            "update_ms",
                            update,
                            "update_arrived_ms",
                            Round.computeMillis(start, sut.topics.awaitArrival(rows)))
                    : Map.of("update_ms", update);
        }));
        sut.stopRelays();
        if (sut.sendsEvents()) {
            checkEachRowOnce(sut, rows, "u");
        }
        return values;
    }

    static Map<String, Double> measureInstallation(SystemUnderTest sut) {
        return sut.system.equals("outbox") ? sut.getWriter().runProbe("installation", "") : Map.of();
    }

    private static void createTable(JdbcTemplate sql, String table) {
        sql.execute("CREATE TABLE " + table
                + " (id bigint PRIMARY KEY, customer text NOT NULL, amount numeric(12, 2) NOT NULL,"
                + " note text, paid boolean NOT NULL DEFAULT false, changed_at timestamptz NOT NULL DEFAULT now())");
    }

    private static double drain(SystemUnderTest sut, int events) {
        return sut.runTimed(() -> Round.computeRate(events, sut.startRelays(), sut.topics.awaitArrival(events)));
    }

    private static void stopAndVerify(SystemUnderTest sut, Workload workload) {
        sut.stopRelays();
        if (sut.sendsEvents()) {
            var verifier = new DeliveryVerifier(workload);
            read(sut, (topic, change) -> {
                if (change.get("op").asString().equals("u")
                        && !change.at("/before/note").isString()) {
                    throw new IllegalStateException("An update event has no before image");
                }
                verifier.add(new Event(
                        topic,
                        change.at("/after/customer").asString(),
                        change.at("/after/note").asString()));
            });
            verifier.verifyComplete();
        }
    }

    private static void checkEachRowOnce(SystemUnderTest sut, int rows, String operation) {
        var seen = new BitSet();
        read(sut, (_, change) -> {
            int id = change.at("/after/id").asInt();
            if (seen.get(id) || !change.get("op").asString().equals(operation)) {
                throw new IllegalStateException("Row " + id + " has an unexpected event");
            }
            seen.set(id);
        });
        if (seen.cardinality() != rows) {
            throw new IllegalStateException(seen.cardinality() + " of " + rows + " rows arrived");
        }
    }

    private static void read(SystemUnderTest sut, BiConsumer<String, JsonNode> reader) {
        sut.servers.kafka.read(
                sut.topics.names,
                record -> reader.accept(record.topic(), JsonMapper.shared().readTree(record.value())));
    }
}
