package io.outbox.jdbc.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Backlog;
import io.outbox.HeldEvent;
import io.outbox.HeldPage;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxException;
import io.outbox.Replay;
import io.outbox.jdbc.internal.store.JdbcAdminStore;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.spi.SqlExceptions;
import io.outbox.jdbc.spi.TransactionRunner;
import java.sql.SQLException;
import java.util.List;
import java.util.SequencedMap;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Each update locks the affected lanes before it reads the rows that it changes. */
public final class JdbcOutboxAdmin implements OutboxAdmin {

    private static final int PURGE_BATCH_SIZE = 10_000;

    private final OutboxStore stores;
    private final JdbcAdminStore store;
    private final SubscriptionRegistry subscriptions;
    private final TransactionRunner transactions;

    public JdbcOutboxAdmin(OutboxStore stores, TransactionRunner transactions, SubscriptionRegistry subscriptions) {
        this.stores = stores;
        this.store = stores.admin();
        this.subscriptions = subscriptions;
        this.transactions = transactions;
    }

    @Override
    public List<Backlog> backlog() {
        return transactions.execute(stores.backlog()::countBacklog);
    }

    @Override
    public List<Backlog> estimatedBacklog() {
        return transactions.execute(stores.backlog()::estimateBacklog);
    }

    @Override
    public HeldPage held(String subscription, @Nullable String after, int limit) {
        return readPage(subscription, false, after, limit);
    }

    @Override
    public HeldPage dead(String subscription, @Nullable String after, int limit) {
        return readPage(subscription, true, after, limit);
    }

    @Override
    public boolean retry(String subscription, String id) {
        return updateHeldEvent(subscription, id, store::retryKeys);
    }

    @Override
    public long retryDead(String subscription) {
        return callWithLanesLocked(subscription, store::retryDeadKeys);
    }

    @Override
    public boolean discard(String subscription, String id) {
        return updateHeldEvent(subscription, id, (subscriptionId, digests) -> {
            if (store.isUnattemptedHead(subscriptionId, id)) {
                throw new OutboxException(
                        "Event " + id + " has never failed, so it is not discarded. It is delivered when "
                                + subscription + " is resumed or served.");
            }
            store.deleteHeads(subscriptionId, digests);
            stores.held().advanceHeads(subscriptionId, digests);
        });
    }

    @Override
    public void pause(String subscription) {
        setPaused(subscription, true);
    }

    @Override
    public void resume(String subscription) {
        setPaused(subscription, false);
    }

    @Override
    public long erase(String topic, String key) {
        byte[] keyBytes = key.getBytes(UTF_8);
        Supplier<Long> undelivered = () -> {
            store.lockOutbox();
            store.lockLanesOfKey(keyBytes);
            return store.eraseUndeliveredEvents(topic, keyBytes);
        };
        // After the first transaction no event of the key can reach history, so the history scan needs no lane lock.
        // The third deletes events that a concurrent replay has enqueued.
        return transactions.execute(undelivered)
                + transactions.execute(() -> store.eraseHistory(topic, keyBytes))
                + transactions.execute(undelivered);
    }

    @Override
    public boolean cancel(UUID id) {
        return transactions.execute(() -> {
            try {
                return stores.writer().cancel(transactions.connection(), id.toString());
            } catch (SQLException e) {
                throw SqlExceptions.translate("cancel " + id, e);
            }
        });
    }

    @Override
    public long replay(Replay replay, Consumer<Replay.Progress> progress) {
        return new HistoryReplayer(stores, subscriptions, transactions).replay(replay, progress);
    }

    @Override
    public long backfill(String topic, String group) {
        return new SubscriptionBackfiller(stores, subscriptions, transactions).createFromHistory(topic, group);
    }

    @Override
    public void removeSubscription(String subscription) {
        subscriptions.remove(subscription);
        long purgedCount;
        do {
            purgedCount =
                    transactions.execute(() -> stores.subscriptions().purgeRemovedSubscriptions(PURGE_BATCH_SIZE));
        } while (purgedCount > 0);
    }

    @Override
    public List<String> localTopics() {
        return subscriptions.refresh().localTopics().stream().sorted().toList();
    }

    @Override
    public boolean removeLocalTopic(String topic) {
        return new SubscriptionBackfiller(stores, subscriptions, transactions).removeLocalTopic(topic);
    }

    private HeldPage readPage(String subscription, boolean onlyDead, @Nullable String after, int limit) {
        if (limit < 1 || limit > MAX_PAGE_SIZE) {
            throw new IllegalArgumentException("limit must be from 1 to " + MAX_PAGE_SIZE + ", but is " + limit + ".");
        }
        if (after != null && !after.matches("\\d{1,18}")) {
            throw new IllegalArgumentException("\"after\" must be null, or next() of the previous page.");
        }
        long start = after == null ? 0 : Long.parseLong(after);
        SequencedMap<Long, HeldEvent> heads = transactions.execute(
                () -> store.findHeads(findSubscriptionId(subscription), onlyDead, start, limit + 1));
        String next = null;
        if (heads.size() > limit) {
            heads.pollLastEntry();
            next = heads.lastEntry().getKey().toString();
        }
        return new HeldPage(List.copyOf(heads.values()), next);
    }

    private void setPaused(String subscription, boolean paused) {
        callWithLanesLocked(subscription, id -> {
            store.setPaused(id, paused);
            return paused;
        });
    }

    private boolean updateHeldEvent(String subscription, String id, BiConsumer<Integer, List<String>> change) {
        return transactions.execute(() -> {
            int subscriptionId = findSubscriptionId(subscription);
            List<String> digests = store.lockKeysWithHead(subscriptionId, id);
            if (!digests.isEmpty()) {
                change.accept(subscriptionId, digests);
            }
            return !digests.isEmpty();
        });
    }

    private <T> T callWithLanesLocked(String subscription, IntFunction<T> change) {
        return transactions.execute(() -> {
            int id = findSubscriptionId(subscription);
            store.lockLanes(id);
            return change.apply(id);
        });
    }

    private int findSubscriptionId(String subscription) {
        return subscriptions.requireSubscription(subscription).id();
    }
}
