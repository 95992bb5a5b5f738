package io.outbox.jdbc.internal.admin;

import static java.util.Objects.requireNonNull;

import io.outbox.OutboxException;
import io.outbox.jdbc.internal.store.JdbcMonitoringStore.Instance;
import io.outbox.jdbc.internal.store.JdbcSubscriptionStore;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.TransactionRunner;
import java.sql.Connection;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The subscriptions and local topics in the database. The cached routing table can be stale, so it never
 * routes an event: the INSERT statement does.
 */
public final class SubscriptionRegistry {

    /** With a topic, names the subscription that retains a local topic's events for the broker. */
    static final String PENDING_BROKER_PREFIX = "pending-broker/";

    /** With a subscription's name, names that subscription until its backfill is complete. */
    static final String BACKFILL_PREFIX = "backfill/";

    private static final Logger log = LoggerFactory.getLogger(SubscriptionRegistry.class);

    private final OutboxStore stores;
    private final JdbcSubscriptionStore store;
    private final TransactionRunner transactions;

    private volatile RoutingTable cachedRoutingTable = new RoutingTable(List.of(), Set.of());

    public SubscriptionRegistry(OutboxStore stores, TransactionRunner transactions) {
        this.stores = stores;
        this.store = stores.subscriptions();
        this.transactions = transactions;
    }

    /** Returns the result of the last read. */
    public RoutingTable getCachedRoutingTable() {
        return cachedRoutingTable;
    }

    /** Reads the routing table in the open transaction of {@code connection}. */
    public RoutingTable read(Connection connection) {
        RoutingTable routes = store.readRoutingTable(connection);
        cachedRoutingTable = routes;
        return routes;
    }

    /** Reads the routing table in a new transaction. */
    public RoutingTable refresh() {
        return transactions.execute(this::readCurrent);
    }

    /** Finds a subscription in the current transaction of the outbox. */
    public RoutingTable.Subscription requireSubscription(String name) {
        return readCurrent().requireSubscription(name);
    }

    /** Adds a listener's subscription, unless it exists. */
    public RoutingTable.Subscription addListener(String name, String topic) {
        return add(RoutingTable.Kind.LISTENER, name, topic, store::findNextId);
    }

    /**
     * Adds a listener's subscription, or renames the one that has one of {@code previousNames}. These are stored, so that
     * an instance which starts with an earlier name shares the subscription and does not create a second one.
     */
    public RoutingTable.Subscription addListener(String name, String topic, Set<String> previousNames) {
        if (previousNames.isEmpty()
                && transactions.execute(store::readPreviousNames).isEmpty()) {
            return addListener(name, topic);
        }
        Optional<RoutingTable.Subscription> existing = callWithOutboxLock(() -> {
            RoutingTable routingTable = readCurrent();
            RoutingTable.Subscription subscription =
                    routingTable.findSubscription(name).orElse(null);
            if (subscription == null) {
                for (var entry : store.readPreviousNames().entrySet()) {
                    if (entry.getValue().contains(name)) {
                        return routingTable.findSubscription(entry.getKey());
                    }
                }
                List<String> existingNames = previousNames.stream()
                        .filter(previous ->
                                routingTable.findSubscription(previous).isPresent())
                        .sorted()
                        .toList();
                if (existingNames.size() > 1) {
                    throw new OutboxException(
                            "The subscription " + name + " can continue only one of its previousGroups, but "
                                    + existingNames + " exist. Remove the others from previousGroups.");
                }
                subscription =
                        existingNames.isEmpty() ? null : routingTable.requireSubscription(existingNames.getFirst());
            }
            if (subscription != null) {
                store.renameListener(subscription.id(), name, previousNames);
            }
            return readCurrent().findSubscription(name);
        });
        return existing.orElseGet(() -> addListener(name, topic));
    }

    /** Adds a stage's subscription, unless it exists. */
    public RoutingTable.Subscription addStage(String name, int id) {
        return add(RoutingTable.Kind.STAGE, name, null, () -> id);
    }

    private RoutingTable.Subscription add(RoutingTable.Kind kind, String name, @Nullable String topic, IntSupplier id) {
        return refresh()
                .findSubscription(name)
                .orElseGet(() -> callWithOutboxLock(() -> readCurrent()
                        .findSubscription(name)
                        .orElseGet(() -> {
                            if (getCachedRoutingTable()
                                    .findSubscription(BACKFILL_PREFIX + name)
                                    .isPresent()) {
                                throw new OutboxException("Cannot subscribe " + name
                                        + " until its backfill has completed. If that was interrupted, run it again.");
                            }
                            RoutingTable.Subscription subscription =
                                    new RoutingTable.Subscription(id.getAsInt(), kind, name, topic);
                            store.addSubscription(subscription);
                            return subscription;
                        })));
    }

    public void remove(String name) {
        callWithOutboxLock(() -> {
            int id = requireSubscription(name).id();
            if (requireSubscription(name).kind() != RoutingTable.Kind.LISTENER) {
                throw new OutboxException("Only a listener's subscription can be removed, and \"" + name
                        + "\" is not one." + " To keep events from the broker, use outbox.local-topics.");
            }
            List<String> instances = requireNonNull(new StallDetector(stores)
                            .readActivity(readCurrent())
                            .get(name))
                    .instances();
            if (!instances.isEmpty()) {
                throw new OutboxException(
                        "Cannot remove subscription " + name + ": it is served by " + String.join(", ", instances)
                                + ". Stop its listener first. A killed instance counts as running for "
                                + Instance.HEARTBEAT_TIMEOUT.toSeconds() + " s.");
            }
            stores.admin().lockLanes(id);
            store.removeSubscription(id);
            return id;
        });
    }

    public void addLocalTopics(Collection<String> topics) {
        if (!refresh().localTopics().containsAll(topics)) {
            changeLocalTopics(localTopics -> localTopics.addAll(topics));
        }
    }

    /**
     * An application that does not declare a stored local topic, as after a rollback, expects its events at the broker.
     * They are retained in a subscription that nobody serves, until an operator sends or deletes them.
     */
    public void retainUndeclaredLocalTopics(Collection<String> declaredTopics) {
        RoutingTable stored = refresh();
        RoutingTable declared = new RoutingTable(List.of(), Set.copyOf(declaredTopics));
        Set<String> topics = new TreeSet<>(stored.localTopics());
        stored.subscriptions().stream()
                .map(RoutingTable.Subscription::topic)
                .filter(Objects::nonNull)
                .filter(stored::isLocal)
                .forEach(topics::add);
        topics.remove(RoutingTable.ALL_TOPICS);
        for (String topic : topics) {
            String name = PENDING_BROKER_PREFIX + topic;
            if (!declared.isLocal(topic)) {
                addListener(name, topic);
                log.warn(
                        "Topic {} is stored as local, but is not in this instance's outbox.local-topics. Its events are retained in subscription {}."
                                + " Run \"remove local-topic\" to send them to the broker, or set outbox.inherit-local-topics=true.",
                        topic,
                        name);
            } else {
                stored.findSubscription(name)
                        .filter(pending ->
                                transactions.execute(() -> stores.backfill().countQueuedEvents(pending.id())) == 0)
                        .ifPresent(_ -> remove(name));
            }
        }
    }

    public boolean removeLocalTopic(String topic) {
        return removeLocalTopic(topic, () -> {});
    }

    /** Runs {@code relatedChange} in the same transaction. */
    boolean removeLocalTopic(String topic, Runnable relatedChange) {
        return changeLocalTopics(localTopics -> {
            relatedChange.run();
            return localTopics.remove(topic);
        });
    }

    private boolean changeLocalTopics(Predicate<Set<String>> mutation) {
        return callWithOutboxLock(() -> {
            Set<String> localTopics = new TreeSet<>(readCurrent().localTopics());
            boolean changed = mutation.test(localTopics);
            if (changed) {
                store.setLocalTopics(localTopics);
            }
            return changed;
        });
    }

    private RoutingTable readCurrent() {
        return read(transactions.connection());
    }

    <T> T callWithOutboxLock(Supplier<T> callback) {
        return transactions.execute(() -> {
            stores.admin().lockOutbox();
            T result = callback.get();
            readCurrent();
            return result;
        });
    }
}
