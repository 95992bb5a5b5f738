package io.outbox.jdbc.internal.relay;

import io.outbox.jdbc.internal.delivery.OutboxPolicy;
import io.outbox.jdbc.internal.delivery.SubscriptionContext;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.spi.TransactionRunner;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The work that no round does. Each task fails and backs off on its own, so that one cannot stop another. */
final class MaintenanceTasks {

    private static final Logger log = LoggerFactory.getLogger(MaintenanceTasks.class);

    /** Small, so that a purge holds no long locks and shares the relay's connections fairly. */
    private static final int PURGE_BATCH_SIZE = 2000;

    private MaintenanceTasks() {}

    static List<PeriodicTask> createAll(SubscriptionContext context, DeliveryCounters counters) {
        OutboxStore store = context.store();
        TransactionRunner transactions = context.transactions();
        Supplier<OutboxPolicy> policy = context.policy();
        Duration shortDelay = Duration.ofSeconds(1);
        Duration longDelay = policy.get().getSinkTimeout();
        return List.of(
                new PeriodicTask("delivery-counts", shortDelay, () -> {
                    counters.save(store, transactions);
                    return false;
                }),
                new PeriodicTask("idle-lock-holders", longDelay, () -> {
                    Duration takeoverTime = policy.get().takeoverTime();
                    int count = transactions.execute(() -> store.queue().terminateIdleLockHolders(takeoverTime));
                    if (count > 0) {
                        log.warn(
                                "Terminated {} sessions that held outbox_lane locks and were idle for longer than"
                                        + " outbox.relay.takeover-time={} s.",
                                count,
                                takeoverTime.toSeconds());
                    }
                    return false;
                }),
                new PeriodicTask(
                        "inbox-purge",
                        longDelay,
                        () -> PURGE_BATCH_SIZE
                                <= transactions.execute(() ->
                                        store.inbox().purgeIds(policy.get().inboxRetention(), PURGE_BATCH_SIZE))),
                new PeriodicTask(
                        "removed-subscription-purge",
                        longDelay,
                        () -> PURGE_BATCH_SIZE
                                <= transactions.execute(
                                        () -> store.subscriptions().purgeRemovedSubscriptions(PURGE_BATCH_SIZE))),
                new PeriodicTask(
                        "history-purge",
                        shortDelay,
                        () -> policy.get().retention() instanceof Retention.Limited(Duration age)
                                && PURGE_BATCH_SIZE
                                        <= transactions.execute(
                                                () -> store.queue().purgeHistory(age, PURGE_BATCH_SIZE))));
    }
}
