package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.observability.RateLimiter;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * The calls of one non-transactional handler, which can outlive the round that started them. A call's result is kept
 * until a round has stored it, so a success is not repeated when its round rolls back. Thread-safe.
 */
final class ConcurrentCalls {

    private static final Logger log = LoggerFactory.getLogger(ConcurrentCalls.class);

    /** So many connection failures in a row are an outage of the destination, and not the fault of single events. */
    private static final int OUTAGE_THRESHOLD = 3;

    private final String subscription;
    private final EventHandler handler;
    private final int maxAbandonedCalls;
    private final Semaphore permits;
    private final RateLimiter stackTraceLimiter = new RateLimiter(1, Duration.ofSeconds(30), System::nanoTime);
    private final Map<Long, Call> callByPosition = new ConcurrentHashMap<>();
    private final Map<Object, Call> runningCallByKey = new ConcurrentHashMap<>();
    private final AtomicInteger abandonedCount = new AtomicInteger();
    private final AtomicInteger outageFailureCount = new AtomicInteger();

    ConcurrentCalls(String subscription, EventHandler handler, int concurrency) {
        this.subscription = subscription;
        this.handler = handler;
        maxAbandonedCalls = Math.max(concurrency, RoundWatchdog.MAX_ABANDONED_CALLS);
        permits = new Semaphore(concurrency, true);
    }

    /** Returns the call of {@code event} whose result has not been stored, if there is one. */
    @Nullable
    Call findCall(StoredEvent event) {
        return callByPosition.get(event.position());
    }

    boolean isKeyBusy(StoredEvent event) {
        return runningCallByKey.containsKey(event.getKeyIdentity());
    }

    boolean isInOutage() {
        return outageFailureCount.get() >= OUTAGE_THRESHOLD;
    }

    boolean tryAcquirePermit(long timeoutNanos) throws InterruptedException {
        return permits.tryAcquire(timeoutNanos, TimeUnit.NANOSECONDS);
    }

    void releasePermit() {
        permits.release();
    }

    /** Registers a call that {@code thread}, which holds a permit, is about to run. */
    Call register(StoredEvent event, Duration timeout, Thread thread) {
        Call call = new Call(event, timeout, thread);
        callByPosition.put(event.position(), call);
        runningCallByKey.put(event.getKeyIdentity(), call);
        return call;
    }

    void remove(StoredEvent event) {
        callByPosition.remove(event.position());
    }

    /** Fails the overdue calls, and evicts results older than {@code maxAge}, whose events another process has taken. */
    void expireCalls(Duration maxAge) {
        long now = System.nanoTime();
        runningCallByKey.values().forEach(call -> call.expireIfOverdue(now));
        callByPosition
                .values()
                .removeIf(call ->
                        now - call.startNanos > call.timeout.plus(maxAge).toNanos());
    }

    void interruptAll() {
        runningCallByKey.values().forEach(call -> call.thread.interrupt());
    }

    /** One call of the handler, with one event. */
    final class Call {
        final StoredEvent event;
        final long startNanos = System.nanoTime();
        /** Empty for a success. */
        final CompletableFuture<Optional<DeliveryFailure>> result = new CompletableFuture<>();

        private final Duration timeout;
        private final Thread thread;
        private boolean isAbandoned;
        private boolean hasReturned;

        private Call(StoredEvent event, Duration timeout, Thread thread) {
            this.thread = thread;
            this.event = event;
            this.timeout = timeout;
        }

        /** Returns whether the call has succeeded. */
        boolean run() {
            Optional<DeliveryFailure> failure;
            try {
                failure = invokeHandler();
            } catch (Throwable e) {
                log.atLevel(stackTraceLimiter.tryAcquire() ? Level.WARN : Level.DEBUG)
                        .setCause(FailureClassifier.redact(e))
                        .log(
                                "A call failed (id={}, subscription={}).",
                                event.record().id(),
                                subscription);
                failure = Optional.of(FailureClassifier.classify(e));
            }
            if (failure.isEmpty()) {
                outageFailureCount.set(0);
            } else if (failure.get().type() == DeliveryFailure.Type.OUTAGE) {
                outageFailureCount.updateAndGet(count -> Math.min(count + 1, OUTAGE_THRESHOLD));
            }
            boolean wasAbandoned;
            synchronized (this) {
                hasReturned = true;
                wasAbandoned = isAbandoned;
                Thread.interrupted();
            }
            runningCallByKey.remove(event.getKeyIdentity(), this);
            boolean inTime = result.complete(failure);
            if (wasAbandoned) {
                // The timeout has released this thread's permit, which its caller is about to release again.
                permits.acquireUninterruptibly();
                abandonedCount.decrementAndGet();
            }
            return inTime && failure.isEmpty();
        }

        private Optional<DeliveryFailure> invokeHandler() {
            List<OutboxRecord> records = List.of(event.record());
            FutureTask<Outcome> task =
                    new FutureTask<>(() -> handler.handle(records).getFirst());
            if (handler.needsContext()) {
                handler.runInContext(handler.readContext(event.record()), task);
            } else {
                task.run();
            }
            if (task.state() == Future.State.FAILED) {
                throw new WatchedRound.CallException(task.exceptionNow());
            }
            return switch (task.resultNow()) {
                case Outcome.Delivered _ -> Optional.empty();
                case Outcome.Blocked(String error) ->
                    Optional.of(new DeliveryFailure(DeliveryFailure.Type.BLOCKED, error));
                case Outcome other -> Optional.of(new DeliveryFailure(DeliveryFailure.Type.REFUSED, other.toString()));
            };
        }

        private synchronized void expireIfOverdue(long now) {
            if (hasReturned || now - startNanos < timeout.toNanos()) {
                return;
            }
            if (result.complete(Optional.of(DeliveryFailure.ofTimeout(timeout, now - startNanos)))) {
                thread.interrupt();
            } else if (!isAbandoned && abandonedCount.get() < maxAbandonedCalls) {
                // It has ignored the interrupt since the last check, so another call may take its place.
                isAbandoned = true;
                abandonedCount.incrementAndGet();
                permits.release();
            }
        }
    }
}
