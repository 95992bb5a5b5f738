package io.outbox.benchmarks.report;

import java.util.List;

/** The ratio that Outbox's figure should reach against a baseline: at least for a rate, at most for a time. */
record Target(String scenario, String metric, String baseScenario, String baseSystem, double ratio) {
    static final String RATE = "events_per_s";

    static final List<Target> ALL = List.of(
            peer("drain", RATE, "debezium", 3),
            peer("drain", RATE, "hand-written", 1.2),
            peer("drain", RATE, "modulith", 50),
            peer("drain", RATE, "namastack", 50),
            peer("steady-1", RATE, "debezium", 1.2),
            peer("steady-10", RATE, "debezium", 1.5),
            peer("latency", "p50_ms", "debezium", 0.5),
            peer("latency", "p99_ms", "debezium", 1),
            peer("hot-key", RATE, "debezium", 1.3),
            peer("capture", RATE, "debezium", 1.5),
            peer("far", RATE, "debezium", 2),
            peer("listen", RATE, "db-scheduler", 2),
            peer("listen-remote", RATE, "namastack", 1),
            peer("listen-remote", RATE, "db-scheduler", 1),
            peer("drain-mysql", RATE, "debezium", 1.5),
            new Target("long-transaction", RATE, "drain", "outbox", 0.8),
            new Target("drain-10x", RATE, "drain", "outbox", 0.9));

    boolean lowerIsBetter() {
        return !metric.equals(RATE);
    }

    boolean isMetBy(double measured) {
        return lowerIsBetter() ? measured <= ratio : measured >= ratio;
    }

    private static Target peer(String scenario, String metric, String system, double ratio) {
        return new Target(scenario, metric, scenario, system, ratio);
    }
}
