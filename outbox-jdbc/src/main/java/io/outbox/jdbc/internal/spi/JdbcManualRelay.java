package io.outbox.jdbc.internal.spi;

import io.outbox.NonRetryableEventException;
import io.outbox.OutboxException;
import io.outbox.PayloadSerializer;
import io.outbox.jdbc.internal.admin.SubscriptionRegistry;
import io.outbox.jdbc.internal.delivery.BatchByteLimiter;
import io.outbox.jdbc.internal.delivery.ConcurrentDelivery;
import io.outbox.jdbc.internal.delivery.EventHandler;
import io.outbox.jdbc.internal.delivery.EventSource;
import io.outbox.jdbc.internal.delivery.RoundExecutor;
import io.outbox.jdbc.internal.delivery.RoundResult;
import io.outbox.jdbc.internal.delivery.SubscriptionContext;
import io.outbox.jdbc.internal.delivery.TransactionalDelivery;
import io.outbox.jdbc.internal.listener.DeadEventProcessor;
import io.outbox.jdbc.internal.publish.JdbcOutboxPublisher;
import io.outbox.jdbc.internal.relay.PeriodicTask;
import io.outbox.jdbc.internal.relay.Relay;
import io.outbox.jdbc.internal.store.ClaimRequest;
import io.outbox.jdbc.internal.store.EventRowStore;
import io.outbox.jdbc.internal.store.JdbcDelayedEventStore;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.QueueStore;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.jdbc.spi.ManualRelay;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.ThrowingSupplier;

/** Runs each step in a transaction of its own, through the same stores and handlers as the relay's threads. */
public record JdbcManualRelay(
        SubscriptionContext context,
        SubscriptionRegistry subscriptions,
        Relay relay,
        JdbcOutboxPublisher publisher,
        @Nullable PayloadSerializer serializer)
        implements ManualRelay {

    private static final List<Integer> ALL_LANES =
            IntStream.range(0, OutboxStore.LANES).boxed().toList();

    @Override
    public boolean isOnH2() {
        return context.store().databaseType() == DatabaseType.H2;
    }

    @Override
    public @Nullable PayloadSerializer getSerializer() {
        return serializer;
    }

    @Override
    public void disableThreads() {
        relay.disable();
    }

    @Override
    public void routeTopicsWithoutListenerToBroker() {
        RoutingTable routingTable = subscriptions.refresh();
        List<String> listenedTopics = routingTable.subscriptions().stream()
                .flatMap(subscription -> Stream.ofNullable(subscription.topic()))
                .filter(routingTable::isLocal)
                .toList();
        subscriptions.addLocalTopics(listenedTopics);
        routingTable.localTopics().stream()
                .filter(topic -> !listenedTopics.contains(topic))
                .forEach(subscriptions::removeLocalTopic);
    }

    @Override
    public void runCapture() {
        for (PeriodicTask task : relay.getTasks()) {
            while (task.step().getAsBoolean()) {}
        }
        for (RoundExecutor executor : relay.getExecutors()) {
            RoutingTable.Subscription subscription = executor.getContext().subscription();
            for (boolean hasMore = subscription.kind() == RoutingTable.Kind.STAGE; hasMore; ) {
                RoundResult result = executor.executeRound(EventSource.QUEUE, () -> {});
                if (!result.failures().isEmpty()) {
                    throw new OutboxException(subscription.name() + " failed: "
                            + result.failures().getFirst().error());
                }
                hasMore = result.hasMore() || result.movedCount() > 0;
            }
        }
    }

    @Override
    public List<Event> removeQueuedEvents(Predicate<OutboxRecord> condition) {
        List<StoredEvent> events = new ArrayList<>();
        for (RoutingTable.Subscription subscription : subscriptions.refresh().subscriptions()) {
            while (subscription.kind() != RoutingTable.Kind.STAGE
                    && events.addAll(context.transactions()
                            .executePipelined(() -> removeBatch(subscription.id(), condition)))) {}
        }
        return events.stream()
                .sorted(Comparator.comparingLong(StoredEvent::position))
                .map(event -> new Event(event.record(), null))
                .toList();
    }

    private List<StoredEvent> removeBatch(int subscription, Predicate<OutboxRecord> condition) {
        QueueStore queue = context.store().queue();
        ClaimRequest request = new ClaimRequest(
                subscription,
                ALL_LANES,
                OutboxStore.LANES,
                10_000,
                0,
                context.policy().get().takeoverTime());
        List<StoredEvent> events = BatchByteLimiter.loadWithinLimit(
                queue.claim(request).events(), context.settings().batchBytes(), queue);
        if (!events.stream().map(StoredEvent::record).allMatch(condition)) {
            return List.of();
        }
        if (!events.isEmpty()) {
            queue.remove(events, new EventRowStore.DeleteOptions(false, false));
        }
        return events;
    }

    @Override
    public List<Event> findDelayedEvents() {
        return toEvents(context.transactions().execute(new JdbcDelayedEventStore(context.store())::findEvents));
    }

    @Override
    public boolean removeDelayedEvent(String id) {
        return context.transactions().execute(() -> new JdbcDelayedEventStore(context.store()).removeEvent(id));
    }

    @Override
    public List<Event> getPendingEvents() {
        return toEvents(publisher.listPendingEvents());
    }

    @Override
    public List<String> findSubscriptions(String topic) {
        return relay.listSubscriptions().stream()
                .filter(subscription -> topic.equals(subscription.topic()))
                .map(RoutingTable.Subscription::name)
                .toList();
    }

    @Override
    public void deliverEvent(String subscription, OutboxRecord record) {
        try {
            callListener(subscription, record);
        } catch (NonRetryableEventException e) {
            if (relay.getTasks().stream()
                    .noneMatch(task -> task.step() instanceof DeadEventProcessor processor
                            && processor.callHandlerDirectly(subscription, record, e))) {
                throw e;
            }
        }
    }

    private void callListener(String subscription, OutboxRecord record) {
        RoundExecutor executor = relay.getExecutors().stream()
                .filter(candidate ->
                        candidate.getContext().subscription().name().equals(subscription))
                .findFirst()
                .orElseThrow();
        TransactionalDelivery transactional =
                executor.getStrategy() instanceof TransactionalDelivery delivery ? delivery : null;
        EventHandler handler = transactional != null
                ? transactional.getHandler()
                : ((ConcurrentDelivery) executor.getStrategy()).getHandler();
        Runnable call = () -> {
            if (ThrowingSupplier.of(() -> handler.handle(List.of(record))).get().getFirst()
                    instanceof Outcome.Blocked(String error)) {
                throw new OutboxException(error);
            }
        };
        handler.runInContext(
                handler.readContext(record),
                transactional == null || transactional.getTransactions().isTransactionOpen()
                        ? call
                        : () -> transactional.getTransactions().run(call));
    }

    private static List<Event> toEvents(List<SerializedEvent> events) {
        return events.stream()
                .map(event -> new Event(event.toRecord(), event.dueAt()))
                .toList();
    }
}
