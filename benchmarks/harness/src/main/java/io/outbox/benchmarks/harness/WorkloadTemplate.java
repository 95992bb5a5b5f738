package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.Workload;
import java.util.List;

/** The parameters of a {@link Workload}, without its topics. */
record WorkloadTemplate(
        int events, int keys, int payloadBytes, int eventsPerTransaction, int writers, int transactionsPerSecond) {
    private static final int KEYS = 10_000;
    private static final int EVENTS_PER_KEY = 50;

    static WorkloadTemplate backlog(int events) {
        return new WorkloadTemplate(events, KEYS, 256, 100, 4, 0);
    }

    static WorkloadTemplate unthrottled(int events, int eventsPerTransaction) {
        return new WorkloadTemplate(events, KEYS, 256, eventsPerTransaction, 8, 0);
    }

    WorkloadTemplate withEvents(int events) {
        return new WorkloadTemplate(events, keys, payloadBytes, eventsPerTransaction, writers, transactionsPerSecond);
    }

    WorkloadTemplate withRate(int transactionsPerSecond) {
        return new WorkloadTemplate(events, keys, payloadBytes, eventsPerTransaction, writers, transactionsPerSecond);
    }

    WorkloadTemplate withSingleKey() {
        return new WorkloadTemplate(events, 1, payloadBytes, eventsPerTransaction, writers, transactionsPerSecond);
    }

    WorkloadTemplate withPayloadBytes(int payloadBytes, int eventsPerTransaction) {
        return new WorkloadTemplate(events, keys, payloadBytes, eventsPerTransaction, writers, transactionsPerSecond);
    }

    Workload toWorkload(List<String> topics, int count) {
        // A smaller backlog keeps its events per key, because a system that works key by key depends on that.
        int scaledKeys = count < events ? Math.clamp(count / EVENTS_PER_KEY, 1, keys) : keys;
        return new Workload(
                topics, count, scaledKeys, payloadBytes, eventsPerTransaction, writers, transactionsPerSecond);
    }
}
