package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/** One measurement of one system. It begins and ends with the relays stopped. */
interface Round {
    /** Returns the values by metric. */
    Map<String, Double> run(SystemUnderTest sut, Workload workload);

    static double computeRate(long count, Instant start, Instant end) {
        return count * 1000 / computeMillis(start, end);
    }

    static double computeMillis(Instant start, Instant end) {
        return Duration.between(start, end).toNanos() / 1e6;
    }

    static void sleep(Duration duration) {
        try {
            Thread.sleep(duration);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
