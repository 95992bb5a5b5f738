package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.store.ClaimRequest;
import io.outbox.jdbc.internal.store.ClaimedBatch;
import io.outbox.jdbc.internal.store.HeldEventStore;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Calls a handler on virtual threads and outside any transaction, one key's events after another, at least once.
 *
 * <p>A round waits less than a second for its calls. The event of a slower call is then held with a lease: its retry
 * time is past the call's timeout, so no process calls its key while the lane moves on. When the call returns, a round
 * for held events makes the event due and stores the result in the same transaction.
 */
public final class ConcurrentDelivery implements DeliveryStrategy {

    /** No call begins later than this into a round. */
    private static final long CALL_WINDOW_NANOS = Duration.ofMillis(400).toNanos();

    /** A call that is still running this long after the window is leased. */
    private static final long SLOW_CALL_NANOS = Duration.ofMillis(200).toNanos();

    private static final String LEASE_MESSAGE = "The listener's call is still running.";

    private final SubscriptionContext context;
    private final EventHandler handler;
    private final @Nullable Duration timeout;
    private final ConcurrentCalls calls;
    private final AdaptiveBatchSize batchSize;
    private final Queue<Lease> finishedLeases = new ConcurrentLinkedQueue<>();
    /** From 0 to 16, a moving estimate of how many calls in 16 are too slow to be worth waiting for. */
    private final AtomicInteger slowCallScore = new AtomicInteger();

    private volatile Runnable heldWorkListener = () -> {};

    /** The {@code timeout} is that of one call; {@code null} stands for two thirds of the takeover time. */
    public ConcurrentDelivery(
            SubscriptionContext context, EventHandler handler, int concurrency, @Nullable Duration timeout) {
        this.context = context;
        this.handler = handler;
        this.timeout = timeout;
        calls = new ConcurrentCalls(context.subscription().name(), handler, concurrency);
        batchSize = new AdaptiveBatchSize(Math.max(context.settings().batchSize(), concurrency), System::nanoTime);
    }

    public EventHandler getHandler() {
        return handler;
    }

    @Override
    public Delivery beginRound(WatchedRound round) {
        return new ConcurrentRound(round.getSource());
    }

    @Override
    public void setHeldWorkListener(Runnable listener) {
        heldWorkListener = listener;
    }

    @Override
    public void checkDeadlines() {
        calls.expireCalls(context.policy().get().takeoverTime());
    }

    @Override
    public void stop() {
        calls.interruptAll();
    }

    private Duration getTimeout() {
        return timeout == null ? context.policy().get().getRoundTimeout() : timeout;
    }

    private record Lease(StoredEvent event, ClaimedBatch.KeyHead history) {}

    private final class ConcurrentRound implements Delivery {
        private final EventSource source;
        private final List<Lease> endingLeases = new ArrayList<>();
        private final List<Runnable> afterCommit = new ArrayList<>();
        private final Semaphore finishedKeys = new Semaphore(0);
        private long windowEndNanos;
        private boolean isClosed;
        private boolean hasSkippedKeys;

        ConcurrentRound(EventSource source) {
            this.source = source;
        }

        @Override
        public RoundResult executeTransaction(TransactionRunner transactions, Supplier<RoundResult> round) {
            Lease first = source == EventSource.HELD ? finishedLeases.peek() : null;
            if (first == null) {
                // Waiting for a permit before the claim leaves the lanes to the rounds that store results.
                return source == EventSource.HELD || awaitFreePermit()
                        ? transactions.executePipelined(round)
                        : RoundResult.RETRY_IMMEDIATELY;
            }
            // One lane at a time, so that no lane is locked while this waits for another.
            finishedLeases.stream()
                    .filter(lease -> lease.event().lane() == first.event().lane())
                    .forEach(endingLeases::add);
            endingLeases.forEach(finishedLeases::remove);
            return transactions.execute(() -> {
                endingLeases.forEach(this::makeDue);
                return round.get();
            });
        }

        private boolean awaitFreePermit() {
            try {
                boolean isFree = calls.tryAcquirePermit(CALL_WINDOW_NANOS);
                if (isFree) {
                    calls.releasePermit();
                }
                return isFree;
            } catch (InterruptedException _) {
                return false;
            }
        }

        private void makeDue(Lease lease) {
            int subscription = context.subscription().id();
            if (!context.store()
                    .admin()
                    .lockKeysWithHead(subscription, lease.event().record().id())
                    .isEmpty()) {
                context.store()
                        .held()
                        .saveRetryStates(
                                subscription,
                                List.of(new HeldEventStore.RetryState(
                                        lease.event(),
                                        lease.history().attempts(),
                                        lease.history().blockedCount(),
                                        LEASE_MESSAGE,
                                        Duration.ZERO)));
            }
        }

        @Override
        public ClaimRequest restrictClaim(ClaimRequest request) {
            List<Integer> lanes = endingLeases.isEmpty()
                    ? request.lanes()
                    : List.of(endingLeases.getFirst().event().lane());
            return new ClaimRequest(
                    request.subscription(),
                    lanes,
                    request.maxLanes(),
                    Math.max(batchSize.getSize(), 2 * endingLeases.size()),
                    request.inlineBytes(),
                    request.takeoverTime());
        }

        @Override
        public void deliver(List<StoredEvent> events, DeliveryResult result) {
            windowEndNanos = System.nanoTime() + CALL_WINDOW_NANOS;
            Map<Object, List<StoredEvent>> eventsByKey = new LinkedHashMap<>();
            events.forEach(event -> eventsByKey
                    .computeIfAbsent(event.getKeyIdentity(), _ -> new ArrayList<>())
                    .add(event));
            try {
                callKeys(eventsByKey.values());
            } catch (InterruptedException _) {
                // The relay is stopping. The results so far are still stored.
            }
            synchronized (this) {
                isClosed = true;
            }
            events.forEach(event -> addResult(event, result));
            batchSize.recordCommit(events.size() - result.remaining.size(), events.size());
        }

        private void callKeys(Collection<List<StoredEvent>> eventsByKey) throws InterruptedException {
            boolean callsAreSlow = slowCallScore.get() > 8;
            int runningCount = 0;
            boolean hasCalled = false;
            for (List<StoredEvent> events : eventsByKey) {
                List<StoredEvent> uncalled = findUncalled(events);
                if (uncalled.isEmpty()) {
                    continue;
                }
                if (hasCalled && calls.isInOutage()) {
                    // One call at a time probes the destination, until one succeeds.
                    runningCount = awaitKeys(runningCount, windowEndNanos) ? 0 : runningCount;
                }
                if ((hasCalled && calls.isInOutage())
                        || System.nanoTime() - windowEndNanos >= 0
                        || !calls.tryAcquirePermit(callsAreSlow ? 0 : windowEndNanos - System.nanoTime())) {
                    hasSkippedKeys = true;
                    break;
                }
                hasCalled = true;
                runningCount++;
                startKey(uncalled);
            }
            if (!callsAreSlow) {
                var _ = awaitKeys(runningCount, windowEndNanos + SLOW_CALL_NANOS);
            }
        }

        private boolean awaitKeys(int count, long deadlineNanos) throws InterruptedException {
            return finishedKeys.tryAcquire(count, deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
        }

        /** Returns the events of one key that may be called, after those whose success is known from an earlier round. */
        private List<StoredEvent> findUncalled(List<StoredEvent> events) {
            for (int i = 0; i < events.size(); i++) {
                ConcurrentCalls.Call call = calls.findCall(events.get(i));
                if (call == null) {
                    return calls.isKeyBusy(events.get(i)) ? List.of() : events.subList(i, events.size());
                }
                if (!call.result.isDone() || call.result.join().isPresent()) {
                    break;
                }
            }
            return List.of();
        }

        /** The first call is registered before this returns, so the round cannot close without it. */
        private void startKey(List<StoredEvent> events) {
            Thread thread = Thread.ofVirtual().name("outbox-call").unstarted(() -> {
                try {
                    ConcurrentCalls.Call call = calls.findCall(events.getFirst());
                    for (int next = 1; call != null && runCall(call) && next < events.size(); next++) {
                        call = registerIfOpen(events.get(next));
                    }
                } finally {
                    calls.releasePermit();
                    finishedKeys.release();
                }
            });
            calls.register(events.getFirst(), getTimeout(), thread);
            thread.start();
        }

        private boolean runCall(ConcurrentCalls.Call call) {
            boolean succeeded = call.run();
            int change = System.nanoTime() - call.startNanos > CALL_WINDOW_NANOS + SLOW_CALL_NANOS ? 1 : -1;
            slowCallScore.updateAndGet(score -> Math.clamp(score + change, 0, 16));
            return succeeded;
        }

        private synchronized ConcurrentCalls.@Nullable Call registerIfOpen(StoredEvent event) {
            return isClosed || System.nanoTime() - windowEndNanos >= 0 || calls.findCall(event) != null
                    ? null
                    : calls.register(event, getTimeout(), Thread.currentThread());
        }

        private void addResult(StoredEvent event, DeliveryResult result) {
            ConcurrentCalls.Call call = calls.findCall(event);
            if (result.isKeyStopped(event)) {
                result.add(event, Outcome.UNSENT);
            } else if (call == null) {
                if (calls.isKeyBusy(event)) {
                    result.add(event, DeliveryFailure.KEY_IS_BUSY);
                } else {
                    result.add(event, Outcome.UNSENT);
                }
            } else if (call.result.isDone()) {
                call.result
                        .join()
                        .ifPresentOrElse(
                                failure -> result.add(event, failure), () -> result.add(event, Outcome.DELIVERED));
                afterCommit.add(() -> calls.remove(event));
            } else {
                Lease lease = new Lease(event, result.getHistory(event));
                result.addLease(event, getTimeout().plus(context.policy().get().getSinkTimeout()), LEASE_MESSAGE);
                afterCommit.add(() -> {
                    var _ = call.result.thenRun(() -> {
                        finishedLeases.add(lease);
                        heldWorkListener.run();
                    });
                });
            }
        }

        @Override
        public RoundResult afterCommit(RoundResult result) {
            afterCommit.forEach(Runnable::run);
            if (source == EventSource.HELD) {
                return finishedLeases.isEmpty() ? result : result.withMore();
            }
            // Another round keeps the permits in use while this one waits for its last calls.
            return hasSkippedKeys && result.outage() == null ? result.withMore().withBacklog() : result;
        }

        @Override
        public boolean afterRollback(Throwable failure) {
            finishedLeases.addAll(endingLeases);
            return false;
        }
    }
}
