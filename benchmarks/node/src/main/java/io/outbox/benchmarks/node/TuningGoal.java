package io.outbox.benchmarks.node;

/** The metric that a round measures. A peer may be tuned for each; Outbox ignores it. */
public enum TuningGoal {
    THROUGHPUT,
    LATENCY
}
