package io.outbox.jdbc.internal.relay;

import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.spi.TransactionRunner;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Adds what this process has delivered to counts in the database, from which any process can compute a rate. A round
 * only adds to memory, so the last second of a process may be missing.
 */
final class DeliveryCounters {

    private final Map<Integer, Long> unsavedCounts = new ConcurrentHashMap<>();

    void add(int subscription, long deliveredCount) {
        if (deliveredCount > 0) {
            unsavedCounts.merge(subscription, deliveredCount, Long::sum);
        }
    }

    /** An idle relay has nothing to save, and so writes nothing. */
    void save(OutboxStore store, TransactionRunner transactions) {
        Map.copyOf(unsavedCounts).forEach((subscription, count) -> {
            if (transactions.execute(() -> store.diagnostics().addDeliveryCount(subscription, count))) {
                unsavedCounts.computeIfPresent(subscription, (_, current) -> current > count ? current - count : null);
            }
        });
    }
}
