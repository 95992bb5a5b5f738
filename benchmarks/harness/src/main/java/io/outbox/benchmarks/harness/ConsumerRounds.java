package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.RemoteService;
import io.outbox.benchmarks.node.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Listeners, delayed events and replay. */
final class ConsumerRounds {
    private static final Duration TIMEOUT = Duration.ofMinutes(10);

    private ConsumerRounds() {}

    /** Each event updates its key's counter, and all of them must end exact. */
    static Map<String, Double> listen(SystemUnderTest sut, Workload workload) {
        if (sut.system.equals("outbox")
                && sut.sql
                        .queryForList("SELECT FROM pg_tables WHERE tablename = 'counter'")
                        .isEmpty()) {
            sut.getWriter().runProbe("listen", workload.topics().getFirst());
        }
        sut.sql.execute("""
                DROP TABLE IF EXISTS counter;
                CREATE TABLE counter (name text PRIMARY KEY, events bigint, total bigint) WITH (fillfactor = 50)
                """);
        sut.sql.update(
                "INSERT INTO counter SELECT 'key-' || n, 0, 0 FROM generate_series(0, ? - 1) n", workload.keys());
        sut.getWriter().write(workload);
        sut.sql.execute("ANALYZE");
        double rate = sut.runTimed(() -> {
            Instant start = sut.startRelays();
            while (queryLong(sut, "SELECT sum(events) FROM counter") < workload.events()) {
                if (Instant.now().isAfter(start.plus(TIMEOUT))) {
                    throw new IllegalStateException("Not all events were counted in " + TIMEOUT);
                }
                Round.sleep(Duration.ofMillis(100));
            }
            return Round.computeRate(workload.events(), start, Instant.now());
        });
        sut.stopRelays();
        long mismatchCount = queryLong(sut, """
                SELECT count(*) FROM (TABLE counter EXCEPT
                    SELECT 'key-' || n %% %d, count(*), sum(n) FROM generate_series(0, %d - 1) n GROUP BY 1) wrong
                """.formatted(workload.keys(), workload.events()));
        if (mismatchCount > 0) {
            throw new IllegalStateException(mismatchCount + " counters differ from the expected values");
        }
        return Map.of("events_per_s", rate);
    }

    /** Each event is one call of {@link RemoteService}. No system may exceed the concurrency, or repeat a call. */
    static Map<String, Double> listenRemotely(SystemUnderTest sut, Workload workload) {
        sut.getWriter().write(workload);
        sut.maintenance.analyzeTables();
        Map<String, Double> values = sut.runTimed(() -> {
            Instant start = sut.startRelays();
            RemoteService.Statistics calls = sut.getWriter().awaitRemoteCalls(workload.events());
            if (calls.callCount() != workload.events() || calls.peakConcurrency() > RemoteService.CONCURRENCY) {
                throw new IllegalStateException("Expected %d calls, at most %d concurrently, but got %s"
                        .formatted(workload.events(), RemoteService.CONCURRENCY, calls));
            }
            return Map.of(
                    "events_per_s",
                    Round.computeRate(workload.events(), start, calls.end()),
                    "peak_concurrency",
                    (double) calls.peakConcurrency());
        });
        // A system that stopped before it had recorded its last calls would repeat them in the next round.
        Instant deadline = Instant.now().plus(TIMEOUT);
        String table = switch (sut.system) {
            case "namastack" -> "outbox_record";
            case "db-scheduler" -> "scheduled_tasks";
            default -> "(SELECT 1 FROM io_outbox.outbox_event UNION ALL SELECT 1 FROM io_outbox.outbox_held) pending";
        };
        while (queryLong(sut, "SELECT count(*) FROM " + table) > 0) {
            if (Instant.now().isAfter(deadline)) {
                throw new IllegalStateException(sut.name + " has not deleted its completed events after " + TIMEOUT);
            }
            Round.sleep(Duration.ofMillis(100));
        }
        sut.stopRelays();
        return values;
    }

    static Map<String, Double> replay(SystemUnderTest sut, Workload workload) {
        sut.sql.execute("TRUNCATE io_outbox.outbox_history");
        DeliveryRounds.drain(sut, workload);
        sut.resetState();
        Map<String, Double> values = sut.runTimed(() -> sut.getWriter().runProbe("replayAll", ""));
        sut.startRelays();
        sut.topics.awaitArrival(workload.events());
        sut.stopAndVerify(workload);
        return values;
    }

    static Map<String, Double> drainWithDelayedEvents(SystemUnderTest sut, Workload workload) {
        var values = new HashMap<>(
                sut.getWriter().runProbe("delayMillion", workload.topics().getFirst()));
        sut.resetState();
        values.putAll(DeliveryRounds.drain(sut, workload));
        sut.resetState();
        values.putAll(CostRounds.measureIdle(sut));
        sut.sql.execute("TRUNCATE io_outbox.outbox_delayed");
        return values;
    }

    private static long queryLong(SystemUnderTest sut, String query) {
        return Objects.requireNonNull(sut.sql.queryForObject(query, Long.class));
    }
}
