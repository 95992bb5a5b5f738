package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.TuningGoal;
import io.outbox.benchmarks.node.Workload;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** Measures start-up, idle load, admin calls and table size. */
final class CostRounds {
    private static final Duration IDLE = Duration.ofSeconds(10);
    private static final String SCHEMA_MEGABYTES = """
            SELECT sum(pg_total_relation_size(relid)) / 1e6 FROM pg_stat_user_tables WHERE schemaname = 'io_outbox'
            """;

    private CostRounds() {}

    static Map<String, Double> measureAdminCalls(SystemUnderTest sut, Workload workload) {
        sut.getWriter().write(workload);
        Map<String, Double> times =
                sut.getWriter().runProbe("adminCalls", workload.topics().getFirst());
        DeliveryRounds.drainBacklog(sut, workload);
        return times;
    }

    /** A second instance of the application, so the schema exists already. */
    static Map<String, Double> measureStartup(SystemUnderTest sut) {
        try (NodeProcess process = sut.startProcess()) {
            return Map.of("start_ms", (double) process.node().getStartupTime().toMillis());
        }
    }

    static Map<String, Double> measureIdle(SystemUnderTest sut) {
        NodeProcess relay = sut.getRelays().getFirst();
        sut.getWriter().prepare(TuningGoal.THROUGHPUT);
        sut.startRelays();
        // Waits for the poll backoff to reach its maximum, and for JIT compilation to end.
        Round.sleep(IDLE.dividedBy(2));
        Map<String, Double> values = sut.runTimed(() -> {
            Duration before = relay.getCpuTime();
            Round.sleep(IDLE);
            return Map.of(
                    "cpu_percent", 100.0 * relay.getCpuTime().minus(before).toNanos() / IDLE.toNanos(),
                    "queries_per_s", (double) StatementStatistics.count(sut.sql) / IDLE.toSeconds());
        });
        sut.stopRelays();
        return values;
    }

    /** The largest size of Outbox's tables and indexes in each tenth of a paced workload. */
    static Map<String, Double> measureTableSize(SystemUnderTest sut, Workload workload) {
        Duration tenth =
                Duration.ofSeconds(workload.getTransactionCount()).dividedBy(10L * workload.transactionsPerSecond());
        var peaks = new HashMap<String, Double>();
        sut.startRelays();
        var writing = CompletableFuture.supplyAsync(() -> sut.getWriter().write(workload));
        for (int sample = 0; sample < 100; sample++) {
            Round.sleep(tenth.dividedBy(10));
            double megabytes = Objects.requireNonNull(sut.sql.queryForObject(SCHEMA_MEGABYTES, Double.class));
            peaks.merge("peak_mb_tenth_%02d".formatted(sample / 10 + 1), megabytes, Math::max);
        }
        writing.join();
        sut.topics.awaitArrival(workload.events());
        sut.stopAndVerify(workload);
        return peaks;
    }
}
