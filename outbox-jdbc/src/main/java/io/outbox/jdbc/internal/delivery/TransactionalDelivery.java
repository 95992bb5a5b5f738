package io.outbox.jdbc.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.outbox.jdbc.internal.observability.RateLimiter;
import io.outbox.jdbc.internal.store.ClaimRequest;
import io.outbox.jdbc.internal.store.ClaimedBatch;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Calls a handler inside the round's transaction, so its SQL takes effect exactly once. A failure rolls the whole round
 * back, and need not be the fault of the event at which it appeared, so only an event that fails alone is held.
 */
public final class TransactionalDelivery implements DeliveryStrategy {

    private static final Logger log = LoggerFactory.getLogger(TransactionalDelivery.class);

    /** No call begins later than this into a round, so that the handler's locks are soon free and other lanes get a turn. */
    private static final Duration CALL_WINDOW = Duration.ofMillis(100);

    /** After a round this slow, more workers start even if its lane is empty. */
    private static final Duration SLOW_ROUND = Duration.ofMillis(10);

    private final SubscriptionContext context;
    private final EventHandler handler;
    private final TransactionRunner transactions;
    private final int maxLanes;
    private final @Nullable Duration timeout;
    private final AdaptiveBatchSize batchSize;
    private final FailureIsolator isolator = new FailureIsolator();
    private final RateLimiter stackTraceLimiter = new RateLimiter(1, Duration.ofSeconds(30), System::nanoTime);
    private final Map<EventSource, Queue<FollowUp>> followUps =
            Map.of(EventSource.QUEUE, new ConcurrentLinkedQueue<>(), EventSource.HELD, new ConcurrentLinkedQueue<>());

    /**
     * @param transactions those that the handler's statements join
     * @param maxLanes the most lanes that one round locks
     * @param timeout of one call; {@code null} for the longest that the takeover time allows
     */
    public TransactionalDelivery(
            SubscriptionContext context,
            EventHandler handler,
            TransactionRunner transactions,
            int maxLanes,
            @Nullable Duration timeout) {
        this.context = context;
        this.handler = handler;
        this.transactions = transactions;
        this.maxLanes = maxLanes;
        this.timeout = timeout;
        batchSize = new AdaptiveBatchSize(context.settings().batchSize(), context.nanoClock());
    }

    public EventHandler getHandler() {
        return handler;
    }

    @Override
    public boolean isSingleThreaded() {
        return batchSize.isSingleThreaded();
    }

    @Override
    public Delivery beginRound(WatchedRound round) {
        return new HandlerRound(round, requireNonNull(followUps.get(round.getSource())));
    }

    public TransactionRunner getTransactions() {
        return transactions;
    }

    private @Nullable Object readContext(OutboxRecord record) {
        return handler.needsContext() ? handler.readContext(record) : null;
    }

    private Duration getTimeout() {
        Duration limit = context.policy().get().getRoundTimeout();
        return timeout == null || timeout.compareTo(limit) > 0 ? limit : timeout;
    }

    /**
     * Asks the next round to claim the lane of {@code event} first.
     *
     * @param handlerContext what that round must restore for the event before its transaction begins
     */
    private record FollowUp(
            StoredEvent event,
            ClaimedBatch.KeyHead history,
            @Nullable Object handlerContext) {}

    private final class HandlerRound implements Delivery {
        private final WatchedRound round;
        private final Queue<FollowUp> nextRounds;
        private final @Nullable FollowUp followUp;
        private final @Nullable Object handlerContext;
        private final long startNanos = System.nanoTime();
        /** The events with which the handler was called. A failure rolls all of them back. */
        private final List<StoredEvent> called = new ArrayList<>();

        private @Nullable DeliveryResult result;
        /** The events of the call that has not returned. */
        private List<StoredEvent> currentCall = List.of();

        private int readCount;
        private boolean needsOtherContext;

        HandlerRound(WatchedRound round, Queue<FollowUp> nextRounds) {
            this.round = round;
            this.nextRounds = nextRounds;
            followUp = nextRounds.poll();
            handlerContext = followUp == null ? null : followUp.handlerContext();
        }

        @Override
        public RoundResult executeTransaction(TransactionRunner ownTransactions, Supplier<RoundResult> work) {
            if (followUp == null || handlerContext == null) {
                return (handler.needsContext() ? ownTransactions : transactions).executePipelined(work);
            }
            round.startDeadline(
                    List.of(followUp.event()), context.policy().get().getRoundTimeout());
            List<RoundResult> committed = new ArrayList<>(1);
            handler.runInContext(handlerContext, () -> committed.add(transactions.executePipelined(work)));
            return committed.getFirst();
        }

        @Override
        public ClaimRequest restrictClaim(ClaimRequest request) {
            List<Integer> lanes = followUp == null
                    ? request.lanes()
                    : Stream.concat(Stream.of(followUp.event().lane()), request.lanes().stream())
                            .distinct()
                            .toList();
            return new ClaimRequest(
                    request.subscription(),
                    lanes,
                    Math.min(maxLanes, request.maxLanes()),
                    batchSize.getSize(),
                    request.inlineBytes(),
                    request.takeoverTime());
        }

        @Override
        public void deliver(List<StoredEvent> events, DeliveryResult result) {
            this.result = result;
            if (isolator.addKnownFailures(events, round, result)) {
                return;
            }
            // The first event decides the context, so that no context starves.
            Object firstContext = readContext(events.getFirst().record());
            needsOtherContext = !Objects.equals(firstContext, handlerContext);
            if (needsOtherContext) {
                nextRounds.add(new FollowUp(events.getFirst(), result.getHistory(events.getFirst()), firstContext));
                events.forEach(event -> result.add(event, Outcome.UNSENT));
                return;
            }
            readCount = events.size();
            List<StoredEvent> batch = selectBatch(events, result);
            round.watchConnection(true);
            context.store().queue().beforeHandler();
            callHandler(batch, result);
            context.store().queue().afterHandler();
        }

        /** Returns the events that may share this transaction, and leaves the others in place. */
        private List<StoredEvent> selectBatch(List<StoredEvent> events, DeliveryResult result) {
            List<StoredEvent> batch = new ArrayList<>();
            Set<Object> skippedKeys = new HashSet<>();
            int limit = isolator.getBatchSize(events);
            for (int i = 0; i < events.size(); i++) {
                OutboxRecord record = events.get(i).record();
                if (i < limit
                        && Objects.equals(readContext(record), handlerContext)
                        && (skippedKeys.isEmpty() || !skippedKeys.contains(record.orderingKey()))) {
                    batch.add(events.get(i));
                } else {
                    skippedKeys.add(record.orderingKey());
                    result.remaining.add(events.get(i));
                }
            }
            return batch;
        }

        private void callHandler(List<StoredEvent> batch, DeliveryResult result) {
            List<OutboxRecord> records = batch.stream().map(StoredEvent::record).toList();
            Duration callTimeout = getTimeout();
            long windowEndNanos = System.nanoTime() + CALL_WINDOW.toNanos();
            for (int start = 0, end; start < batch.size(); start = end) {
                end = start + 1;
                if (result.isKeyStopped(batch.get(start)) || (start > 0 && System.nanoTime() - windowEndNanos >= 0)) {
                    result.add(batch.get(start), Outcome.UNSENT);
                    continue;
                }
                int maxEnd = start + handler.getCallSize(records.subList(start, records.size()));
                while (end < maxEnd && !result.isKeyStopped(batch.get(end))) {
                    end++;
                }
                List<StoredEvent> events = batch.subList(start, end);
                List<OutboxRecord> callRecords = records.subList(start, end);
                called.addAll(events);
                currentCall = events;
                result.addAll(
                        events,
                        round.call(
                                events,
                                callTimeout,
                                () -> DeliveryResult.validateOutcomes(events, handler.handle(callRecords))));
                currentCall = List.of();
            }
        }

        @Override
        public void beforeCommit() {
            if (!called.isEmpty()) {
                context.store().queue().beforeHandler();
                round.startDeadline(called, context.policy().get().getRoundTimeout());
            }
        }

        @Override
        public RoundResult afterCommit(RoundResult committed) {
            if (result == null) {
                return committed;
            }
            isolator.removeCompleted(result);
            if (!called.isEmpty()) {
                batchSize.recordCommit(called.size(), readCount);
            }
            boolean wasSlow = committed.movedCount() > 0 && System.nanoTime() - startNanos > SLOW_ROUND.toNanos();
            return needsOtherContext ? committed.withMore() : wasSlow ? committed.withBacklog() : committed;
        }

        @Override
        public boolean afterRollback(Throwable failure) {
            // Without a result, the context could not be restored, or no transaction could begin in it.
            List<StoredEvent> candidates =
                    result == null && followUp != null && handlerContext != null ? List.of(followUp.event()) : called;
            if (candidates.isEmpty()) {
                return false;
            }
            if (FailureClassifier.isConflict(failure)) {
                batchSize.recordConflict(candidates.size());
            }
            if (candidates.size() == 1) {
                log.atLevel(stackTraceLimiter.tryAcquire() ? Level.WARN : Level.DEBUG)
                        .setCause(FailureClassifier.redact(failure))
                        .log(
                                "A call failed and its transaction was rolled back (id={}, subscription={}).",
                                candidates.getFirst().record().id(),
                                context.subscription().name());
                addFailure(candidates.getFirst(), FailureClassifier.classify(failure));
            } else {
                isolator.limitBatchSize(
                        currentCall.size() == 1 ? currentCall : candidates,
                        currentCall.size() == 1 ? 1 : candidates.size() / 2);
                nextRounds.add(new FollowUp(candidates.getFirst(), getHistory(candidates.getFirst()), handlerContext));
            }
            return true;
        }

        @Override
        public void afterTimeout(List<StoredEvent> events, DeliveryFailure failure) {
            if (called.size() > 1) {
                batchSize.recordTimeout(called.size());
            }
            if (events.size() > 1) {
                isolator.limitBatchSize(events, events.size() / 16);
                return;
            }
            // The call may have waited for a lock that an earlier call of this round took, which is not the event's
            // fault.
            boolean mayBeBatchFault =
                    called.size() > 1 && getHistory(events.getFirst()).blockedCount() == 0;
            addFailure(events.getFirst(), mayBeBatchFault ? failure.withType(DeliveryFailure.Type.BLOCKED) : failure);
        }

        private void addFailure(StoredEvent event, DeliveryFailure failure) {
            isolator.addFailure(event, getHistory(event), failure);
            // The failure may be stored only after the key's earlier events, and until then no batch may include it.
            isolator.limitBatchSize(List.of(event), 1);
            nextRounds.add(new FollowUp(event, getHistory(event), null));
        }

        private ClaimedBatch.KeyHead getHistory(StoredEvent event) {
            return result != null
                    ? result.getHistory(event)
                    : requireNonNull(followUp).history();
        }
    }
}
