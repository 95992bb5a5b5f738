package io.outbox.benchmarks.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.benchmarks.node.Node;
import io.outbox.benchmarks.node.TuningGoal;
import io.outbox.benchmarks.node.Workload;
import io.outbox.benchmarks.node.WriteResult;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The kinds of round that any system can run. */
final class DeliveryRounds {
    private DeliveryRounds() {}

    static Map<String, Double> drain(SystemUnderTest sut, Workload workload) {
        sut.getWriter().prepare(TuningGoal.THROUGHPUT);
        WriteResult writeResult = sut.getWriter().write(workload);
        return Map.of(
                "events_per_s", drainBacklog(sut, workload),
                "written_per_s", Round.computeRate(workload.events(), writeResult.start(), writeResult.end()));
    }

    static double drainBacklog(SystemUnderTest sut, Workload workload) {
        sut.maintenance.analyzeTables();
        double rate = sut.runTimed(() -> {
            Instant start = sut.startRelays();
            return Round.computeRate(workload.events(), start, sut.topics.awaitArrival(workload.events()));
        });
        sut.stopAndVerify(workload);
        return rate;
    }

    static Map<String, Double> drainUnderOldSnapshot(SystemUnderTest sut, Workload workload) {
        sut.sql.execute("CREATE TABLE IF NOT EXISTS snapshot_anchor (id integer)");
        try (Connection connection = sut.database.dataSource().getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            statement.execute("SELECT count(*) FROM snapshot_anchor");
            Map<String, Double> values = drain(sut, workload);
            // Fails if the server ended the session on the way.
            connection.commit();
            return values;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    static Map<String, Double> measureSteadyState(SystemUnderTest sut, Workload workload) {
        double rate = measureSteadyRate(sut, workload);
        sut.stopAndVerify(workload);
        return Map.of("events_per_s", rate);
    }

    /** Returns the events per second from the first write to the last arrival, and leaves the relays running. */
    static double measureSteadyRate(SystemUnderTest sut, Workload workload) {
        sut.getWriter().prepare(TuningGoal.THROUGHPUT);
        sut.startRelays();
        return sut.runTimed(() -> {
            WriteResult writeResult = sut.getWriter().write(workload);
            Instant end = sut.sendsEvents() ? sut.topics.awaitArrival(workload.events()) : writeResult.end();
            return Round.computeRate(workload.events(), writeResult.start(), end);
        });
    }

    static Map<String, Double> measureLatency(SystemUnderTest sut, Workload workload) {
        Node relay = sut.getRelays().getFirst().node();
        sut.getWriter().prepare(TuningGoal.LATENCY);
        sut.startRelays();
        relay.startRecordingAcknowledgements();
        WriteResult writeResult = sut.runTimed(() -> {
            WriteResult result = sut.getWriter().write(workload);
            sut.topics.awaitArrival(workload.events());
            return result;
        });
        sut.stopRelays();

        // An acknowledgement has only a partition and an offset; the consumed record identifies the event.
        var acknowledged = new HashMap<List<Number>, Instant>();
        relay.stopRecordingAcknowledgements()
                .forEach(it -> acknowledged.put(List.of(it.partition(), it.offset()), it.at()));
        double[] millis = new double[workload.events()];
        sut.topics.verifyRecords(workload, record -> {
            int n = Workload.parseEventNumber(new String(record.value(), UTF_8));
            Instant at = Objects.requireNonNull(
                    acknowledged.get(List.of(record.partition(), record.offset())), "No acknowledgement was recorded");
            millis[n] = Round.computeMillis(writeResult.commits().get(n / workload.eventsPerTransaction()), at);
        });
        // The first tenth is excluded, because it includes a new producer's connection and metadata requests.
        double[] sorted =
                Arrays.stream(millis).skip(millis.length / 10).sorted().toArray();
        return Map.of("p50_ms", sorted[sorted.length / 2], "p99_ms", sorted[(int) (sorted.length * 0.99)]);
    }
}
