package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.store.ClaimRequest;
import io.outbox.jdbc.internal.store.ClaimedBatch;
import io.outbox.jdbc.internal.store.EventRowStore;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.spi.RoutingTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the rounds of one subscription. A round is one transaction that claims lanes, delivers their oldest events, and
 * deletes or holds each. Thread-safe.
 */
public final class RoundExecutor {

    private final SubscriptionContext context;
    private final DeliveryStrategy strategy;
    private final RoundWatchdog watchdog;
    private final RoundReporter reporter;
    private final LaneSelector queueLanes;
    private final LaneSelector heldLanes;

    public RoundExecutor(SubscriptionContext context, Function<SubscriptionContext, DeliveryStrategy> strategy) {
        this.context = context;
        this.strategy = strategy.apply(context);
        watchdog = new RoundWatchdog(context);
        reporter = new RoundReporter(context.subscription().name(), context.observers(), context.nanoClock());
        queueLanes = new LaneSelector(context);
        heldLanes = new LaneSelector(context);
    }

    public SubscriptionContext getContext() {
        return context;
    }

    public DeliveryStrategy getStrategy() {
        return strategy;
    }

    /**
     * Runs one round. An exception means that the database has failed, and that no event is at fault.
     *
     * @param onAbandon called on another thread if a call has timed out and does not return
     */
    public RoundResult executeRound(EventSource source, Runnable onAbandon) {
        long startNanos = System.nanoTime();
        return watchdog.runRound(source, strategy, onAbandon, (round, delivery) -> {
            List<Runnable> afterCommit = new ArrayList<>();
            RoundResult result = delivery.executeTransaction(
                    context.transactions(), () -> claimAndDeliver(source, delivery, afterCommit));
            // Observers are the application's code too.
            round.startDeadline(List.of(), context.policy().get().getRoundTimeout());
            afterCommit.forEach(Runnable::run);
            reporter.reportRound(result, Duration.ofNanos(System.nanoTime() - startNanos));
            return result;
        });
    }

    private RoundResult claimAndDeliver(
            EventSource source, DeliveryStrategy.Delivery delivery, List<Runnable> afterCommit) {
        EventRowStore table = source == EventSource.QUEUE
                ? context.store().queue()
                : context.store().held();
        LaneSelector lanes = source == EventSource.QUEUE ? queueLanes : heldLanes;

        ClaimRequest request = delivery.restrictClaim(lanes.createRequest());
        ClaimedBatch batch = table.claim(request);
        List<StoredEvent> events = BatchByteLimiter.loadWithinLimit(
                batch.events(), context.settings().batchBytes(), table);
        List<StoredEvent> overLimit =
                batch.events().subList(events.size(), batch.events().size());
        lanes.recordClaim(request, events, !overLimit.isEmpty());

        DeliveryResult result = new DeliveryResult(batch.heads(), context.retry());
        List<StoredEvent> deliverable = new ArrayList<>(events.size());
        events.forEach(event -> (event.followsHeld() ? result.followers : deliverable).add(event));
        if (!deliverable.isEmpty()) {
            delivery.deliver(deliverable, result);
        }
        reporter.sampleDelay(table, result.delivered).ifPresent(afterCommit::add);
        int movedCount = source == EventSource.QUEUE ? recordQueued(result) : recordHeld(result, batch);
        delivery.beforeCommit();

        result.remaining.addAll(overLimit);
        afterCommit.add(() -> batch.afterCommit().accept(result.remaining));
        boolean lanesAreFull = batch.hasUnreadEvents() || !overLimit.isEmpty();
        boolean otherLanesSkipped =
                batch.lanes().size() == request.maxLanes() && request.maxLanes() < OutboxStore.LANES;
        boolean hasMore = movedCount + result.getRetryStates().size() > 0
                ? lanesAreFull || otherLanesSkipped || !result.remaining.isEmpty()
                : lanesAreFull && events.isEmpty();
        return new RoundResult(
                result.delivered.size(), movedCount, result.failed, lanesAreFull && hasMore, hasMore, result.outage);
    }

    /** Deletes the delivered events, and moves failed ones and their followers to the held table. */
    private int recordQueued(DeliveryResult result) {
        List<StoredEvent> toHold = new ArrayList<>(result.followers);
        result.getRetryStates().forEach(state -> toHold.add(state.event()));
        // A lost delete only repeats events to the broker. A listener may have acted on its commit, and an operator on
        // a hold.
        removeDelivered(context.store().queue(), result, strategy instanceof SinkDelivery && toHold.isEmpty());
        if (!toHold.isEmpty()) {
            context.store().held().hold(toHold);
        }
        saveRetryStates(result);
        return result.delivered.size() + toHold.size();
    }

    /** Deletes the delivered events, and makes the next event of each such key its head. */
    private int recordHeld(DeliveryResult result, ClaimedBatch batch) {
        removeDelivered(context.store().held(), result, false);
        List<String> digests = result.delivered.stream()
                .flatMap(event -> Stream.ofNullable(batch.heads().get(event.locator())))
                .map(ClaimedBatch.KeyHead::digest)
                .toList();
        if (!digests.isEmpty()) {
            context.store().held().advanceHeads(context.subscription().id(), digests);
        }
        saveRetryStates(result);
        return result.delivered.size();
    }

    private void removeDelivered(EventRowStore table, DeliveryResult result, boolean asyncCommit) {
        if (!result.delivered.isEmpty()) {
            boolean keepHistory = !(context.policy().get().retention() instanceof Retention.None)
                    && context.subscription().kind() != RoutingTable.Kind.STAGE;
            table.remove(result.delivered, new EventRowStore.DeleteOptions(keepHistory, asyncCommit));
        }
    }

    private void saveRetryStates(DeliveryResult result) {
        if (!result.getRetryStates().isEmpty()) {
            context.store().held().saveRetryStates(context.subscription().id(), result.getRetryStates());
        }
    }

    /** Returns why the destination is unavailable, or {@code null} if it is available. */
    public @Nullable String probeDestination(Runnable onAbandon) {
        return watchdog.runProbe(strategy, onAbandon);
    }

    /** Ends overdue calls and writes buffered log lines. It must be called several times a second, and never blocks. */
    public void checkDeadlines() {
        watchdog.expireOverdueCalls();
        strategy.checkDeadlines();
        reporter.flush(context.stopping().getAsBoolean());
    }
}
