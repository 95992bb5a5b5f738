package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Measures delivery with held and dead events. */
final class HeldRounds {
    private static final Duration TIMEOUT = Duration.ofMinutes(10);

    private HeldRounds() {}

    /** Publishes to a missing topic, waits until all events are held, and creates the topic. */
    static Map<String, Double> drainHeld(SystemUnderTest sut, Workload original) {
        var missingTopics = new BenchmarkTopics(sut.servers.kafka, 1);
        Workload workload = original.withTopics(missingTopics.names);
        sut.getWriter().write(workload);
        double heldPerSecond = holdEvents(sut, workload.events(), 0);
        Map<String, Double> values = sut.runTimed(() -> {
            missingTopics.create(Map.of());
            Instant created = Instant.now();
            Instant first = missingTopics.awaitArrival(1);
            Instant last = missingTopics.awaitArrival(workload.events());
            return Map.of(
                    "held_per_s", heldPerSecond,
                    "first_arrival_ms", Round.computeMillis(created, first),
                    "events_per_s", Round.computeRate(workload.events(), created, last));
        });
        sut.stopRelays();
        missingTopics.verifyRecords(workload, _ -> {});
        missingTopics.deleteRecords();
        return values;
    }

    /** Drains other keys while twice as many events wait behind a dead one. */
    static Map<String, Double> drainWithDeadKey(SystemUnderTest sut, Workload workload) {
        var sizeLimitedTopics = new BenchmarkTopics(sut.servers.kafka, 1);
        sizeLimitedTopics.create(Map.of("max.message.bytes", "400000"));
        int followers = 2 * workload.events();
        sut.getWriter()
                .write(WorkloadTemplate.backlog(1)
                        .withSingleKey()
                        .withPayloadBytes(500_000, 1)
                        .toWorkload(sizeLimitedTopics.names, 1));
        sut.getWriter()
                .write(WorkloadTemplate.backlog(followers)
                        .withSingleKey()
                        .toWorkload(sizeLimitedTopics.names, followers));
        double heldPerSecond = holdEvents(sut, followers, 1);
        sut.stopRelays();

        // Holding these events causes JIT compilation and vacuum, which must not count as the cost of the dead key.
        for (int unmeasured = 0; unmeasured < 2; unmeasured++) {
            DeliveryRounds.drain(sut, workload);
            sut.resetState();
        }
        var values = new HashMap<>(DeliveryRounds.drain(sut, workload));
        values.put("held_per_s", heldPerSecond);
        values.putAll(sut.getWriter().runProbe("eraseFirstKey", sizeLimitedTopics.names.getFirst()));
        return values;
    }

    /** Starts the relays, and returns how fast they moved the queue to the held table. */
    private static double holdEvents(SystemUnderTest sut, int held, int dead) {
        Instant start = sut.startRelays();
        while (!sut.sql
                .queryForList("SELECT 1 FROM io_outbox.outbox_event LIMIT 1")
                .isEmpty()) {
            if (Instant.now().isAfter(start.plus(TIMEOUT))) {
                throw new IllegalStateException("The queue is not empty after " + TIMEOUT);
            }
            Round.sleep(Duration.ofMillis(200));
        }
        double rate = Round.computeRate(held, start, Instant.now());
        Map<String, Double> counts = sut.getWriter().runProbe("backlogCounts", "");
        if (!counts.equals(Map.of("queued", 0.0, "held", (double) held, "dead", (double) dead))) {
            throw new IllegalStateException(
                    "Expected %d held and %d dead events, but found %s".formatted(held, dead, counts));
        }
        return rate;
    }
}
