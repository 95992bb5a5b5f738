package io.outbox.jdbc.internal.admin;

import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxException;
import io.outbox.jdbc.internal.store.JdbcBackfillStore;
import io.outbox.jdbc.internal.store.JdbcPolicyStore;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.SqlExceptions;
import io.outbox.jdbc.spi.TransactionRunner;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Gives a subscription events that precede its queued ones. Each operation can be repeated after an interruption. */
final class SubscriptionBackfiller {

    private static final Duration TRANSACTION_TIMEOUT = Duration.ofMinutes(1);

    /** Covers a database that cannot list its transactions, or that caches the list. */
    private static final Duration MIN_TRANSACTION_WAIT = Duration.ofMillis(500);

    private final OutboxStore store;
    private final JdbcBackfillStore backfill;
    private final SubscriptionRegistry subscriptions;
    private final TransactionRunner transactions;

    SubscriptionBackfiller(OutboxStore store, SubscriptionRegistry subscriptions, TransactionRunner transactions) {
        this.store = store;
        this.backfill = store.backfill();
        this.subscriptions = subscriptions;
        this.transactions = transactions;
    }

    /** The subscription has a temporary name until it is complete, so no relay delivers a live event before a past one. */
    long createFromHistory(String topic, String group) {
        String name = Listener.subscription(topic, group);
        if (subscriptions.refresh().findSubscription(name).isPresent()) {
            throw new OutboxException(
                    "Subscription " + name
                            + " already exists, and may have delivered events. Backfill a group before its first start, or remove the subscription first.");
        }
        if (transactions
                .execute(new JdbcPolicyStore(store.sql())::readPolicy)
                .filter(policy -> policy.retentionMillis() == 0)
                .isPresent()) {
            throw new OutboxException(
                    "Cannot backfill " + name + ": outbox.retention is 0, so delivered events are not recorded.");
        }
        requireTransactionVisibility();
        int id = subscriptions
                .addListener(SubscriptionRegistry.BACKFILL_PREFIX + name, topic)
                .id();
        awaitOpenTransactions();
        List<Integer> otherIds = subscriptions.refresh().subscriptions().stream()
                .filter(other -> other.kind() != RoutingTable.Kind.STAGE && other.id() != id)
                .filter(other -> other.topic() == null || topic.equals(other.topic()))
                .map(RoutingTable.Subscription::id)
                .toList();
        for (JdbcBackfillStore.Source source : backfill.listSources(otherIds)) {
            long lastPosition = transactions.execute(() -> backfill.findLastPosition(source));
            for (long position = 0; position < lastPosition; ) {
                long afterPosition = position;
                // The lock excludes a concurrent erase.
                position = subscriptions.callWithOutboxLock(
                        () -> backfill.copyBatch(source, topic, afterPosition, lastPosition, id));
            }
        }
        repeatUntilZero(() -> backfill.deleteDuplicates(id));
        long eventCount = transactions.execute(() -> backfill.countQueuedEvents(id));
        return subscriptions.callWithOutboxLock(() -> {
            backfill.updateSubscription(id, name, topic);
            return eventCount;
        });
    }

    /** Also moves the events that were retained for the broker into its queue. Returns whether anything changed. */
    boolean removeLocalTopic(String localTopic) {
        RoutingTable routes = subscriptions.refresh();
        Set<String> remainingTopics = new HashSet<>(routes.localTopics());
        remainingTopics.remove(localTopic);
        RoutingTable newRoutes = new RoutingTable(routes.subscriptions(), remainingTopics);
        List<RoutingTable.Subscription> pending = routes.subscriptions().stream()
                .filter(subscription -> subscription.name().startsWith(SubscriptionRegistry.PENDING_BROKER_PREFIX)
                        && !newRoutes.isLocal(
                                subscription.name().substring(SubscriptionRegistry.PENDING_BROKER_PREFIX.length())))
                .toList();
        if (pending.isEmpty()) {
            return subscriptions.removeLocalTopic(localTopic);
        }
        requireTransactionVisibility();
        boolean wasPaused = transactions.execute(store.backlog()::estimateBacklog).stream()
                .anyMatch(backlog -> backlog.subscription().equals(OutboxAdmin.BROKER) && backlog.paused());
        // Otherwise the broker would deliver new events of a key before the retained ones.
        setBrokerPaused(true);
        subscriptions.removeLocalTopic(
                localTopic,
                () -> pending.forEach(
                        subscription -> backfill.updateSubscription(subscription.id(), subscription.name(), null)));
        try {
            awaitOpenTransactions();
            for (RoutingTable.Subscription subscription : pending) {
                for (int lane = 0; lane < OutboxStore.LANES; lane++) {
                    int currentLane = lane;
                    repeatUntilZero(() -> {
                        backfill.invalidateScans();
                        return backfill.moveBatchToBroker(subscription.id(), currentLane);
                    });
                }
                subscriptions.remove(subscription.name());
            }
        } catch (RuntimeException e) {
            throw new OutboxException(
                    "The retained events were not all moved, so the broker stays paused. Remove the local topic "
                            + localTopic + " again, and then resume the broker. Cause: "
                            + SqlExceptions.getFirstLine(e),
                    e);
        }
        setBrokerPaused(wasPaused);
        return true;
    }

    private void setBrokerPaused(boolean paused) {
        transactions.run(() -> {
            store.admin().lockLanes(RoutingTable.BROKER_ID);
            store.admin().setPaused(RoutingTable.BROKER_ID, paused);
        });
    }

    private void repeatUntilZero(Supplier<Long> batch) {
        long rowCount;
        do {
            rowCount = subscriptions.callWithOutboxLock(batch);
        } while (rowCount > 0);
    }

    private void requireTransactionVisibility() {
        transactions.execute(store.diagnostics()::findMissingMonitoringGrant).ifPresent(grant -> {
            throw new OutboxException(
                    "This operation waits for open transactions, which the database user cannot see. Use another user, or run: "
                            + grant);
        });
    }

    /** A transaction that began before a routing change can still insert events according to the old routing. */
    private void awaitOpenTransactions() {
        long startNanos = System.nanoTime();
        boolean ended = ConditionPoller.waitUntil(
                TRANSACTION_TIMEOUT,
                () -> transactions.execute(() -> {
                    Duration elapsed = Duration.ofNanos(System.nanoTime() - startNanos);
                    return elapsed.compareTo(MIN_TRANSACTION_WAIT) > 0
                            && store.diagnostics()
                                    .findTransactionsOlderThan(elapsed)
                                    .isEmpty();
                }));
        if (!ended) {
            throw new OutboxException("Interrupted, or timed out after " + TRANSACTION_TIMEOUT.toSeconds()
                    + " s, while waiting for open transactions. Run \"doctor --older-than=1m\" to list them.");
        }
    }
}
