package io.outbox.jdbc.internal.admin;

import io.outbox.OutboxException;
import io.outbox.Replay;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.RequeueStore;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.TransactionRunner;
import java.util.function.Consumer;

/** Scans history once, up to its last position at the start of the replay, and commits each batch. */
final class HistoryReplayer {

    private static final RequeueStore.BatchLimit BATCH_LIMIT = new RequeueStore.BatchLimit(10_000, 32 << 20);

    private final OutboxStore stores;
    private final SubscriptionRegistry subscriptions;
    private final TransactionRunner transactions;

    HistoryReplayer(OutboxStore stores, SubscriptionRegistry subscriptions, TransactionRunner transactions) {
        this.stores = stores;
        this.subscriptions = subscriptions;
        this.transactions = transactions;
    }

    long replay(Replay replay, Consumer<Replay.Progress> progress) {
        RequeueStore.PositionRange historyRange = transactions.execute(() -> {
            validateDestination(replay);
            return stores.admin().readHistoryRange();
        });
        if (historyRange.last() <= historyRange.after()) {
            throw new OutboxException(
                    "There is no history to replay. History is recorded only after outbox.retention is set in every relay.");
        }
        long replayedCount = 0;
        for (long position = historyRange.after(); position < historyRange.last(); ) {
            if (Thread.currentThread().isInterrupted()) {
                throw new OutboxException(
                        "The replay was interrupted after " + replayedCount + " events, which stay in the queue.");
            }
            RequeueStore.PositionRange remainingRange = new RequeueStore.PositionRange(position, historyRange.last());
            RequeueStore.ReplayResult batch = transactions.execute(() -> {
                stores.admin().lockOutbox();
                return stores.requeue()
                        .replayBatch(
                                subscriptions
                                        .requireSubscription(replay.subscription())
                                        .id(),
                                replay,
                                remainingRange,
                                BATCH_LIMIT);
            });
            replayedCount += batch.events();
            position = batch.position();
            progress.accept(new Replay.Progress(
                    replayedCount,
                    (double) (position - historyRange.after()) / (historyRange.last() - historyRange.after())));
        }
        return replayedCount;
    }

    private void validateDestination(Replay replay) {
        RoutingTable.Subscription subscription = subscriptions.requireSubscription(replay.subscription());
        String topic = replay.topic();
        if (subscription.kind() == RoutingTable.Kind.STAGE
                || (topic != null && !subscriptions.getCachedRoutingTable().subscribesTo(subscription, topic))) {
            throw new OutboxException("The subscription \"" + subscription.name() + "\" does not subscribe to "
                    + (topic == null ? "events from history" : "the topic " + topic)
                    + ". Select another subscription.");
        }
    }
}
