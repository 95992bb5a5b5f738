package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.observability.CompositeOutboxObserver;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.TransactionRunner;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * What the rounds of one subscription work with.
 *
 * @param stopping whether the relay is shutting down, in which case a failed call is not the event's fault
 * @param nanoClock the time of deadlines and cooldowns
 */
public record SubscriptionContext(
        RoutingTable.Subscription subscription,
        OutboxStore store,
        TransactionRunner transactions,
        RelaySettings settings,
        RetrySettings retry,
        Supplier<OutboxPolicy> policy,
        CompositeOutboxObserver observers,
        BooleanSupplier stopping,
        LongSupplier nanoClock) {

    /** Returns the same context for another subscription. */
    public SubscriptionContext withSubscription(
            RoutingTable.Subscription other, RelaySettings settings, RetrySettings retry) {
        return new SubscriptionContext(
                other, store, transactions, settings, retry, policy, observers, stopping, nanoClock);
    }
}
