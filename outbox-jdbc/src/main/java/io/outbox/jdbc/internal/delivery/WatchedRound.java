package io.outbox.jdbc.internal.delivery;

import io.outbox.OutboxException;
import io.outbox.jdbc.internal.store.StoredEvent;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * One running round, and the deadline of its current call of the application's code. At the deadline the call is
 * interrupted and the round's connection is aborted, so the round can never commit, and its lanes are free again.
 */
public final class WatchedRound {

    private static final Logger log = LoggerFactory.getLogger(WatchedRound.class);

    /** How long an interrupted call has to return before its worker is replaced. */
    private static final Duration GRACE_PERIOD = Duration.ofMillis(500);

    private final SubscriptionContext context;
    private final EventSource source;
    private final Set<WatchedRound> runningRounds;
    private final Runnable onAbandon;
    private final Thread worker = Thread.currentThread();
    private final CountDownLatch finished = new CountDownLatch(1);

    private BiConsumer<List<StoredEvent>, DeliveryFailure> onTimeout = (_, _) -> {};
    private @Nullable Connection connection;
    private @Nullable String sessionId;
    private volatile @Nullable Call call;
    private volatile boolean timedOut;

    WatchedRound(SubscriptionContext context, EventSource source, Set<WatchedRound> runningRounds, Runnable onAbandon) {
        this.context = context;
        this.source = source;
        this.runningRounds = runningRounds;
        this.onAbandon = onAbandon;
    }

    EventSource getSource() {
        return source;
    }

    synchronized void start(BiConsumer<List<StoredEvent>, DeliveryFailure> timeoutHandler) {
        onTimeout = timeoutHandler;
        runningRounds.add(this);
    }

    /**
     * Has a timeout abort the current transaction's connection.
     *
     * @param sharedWithCalls whether calls can run statements on it, which only the server can then stop
     */
    void watchConnection(boolean sharedWithCalls) {
        String id = sharedWithCalls ? context.store().queue().readSessionId() : null;
        setConnection(context.transactions().connection(), id);
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
                // From here on the pool may give the connection to another thread.
                setConnection(null, null);
            }
        });
    }

    private synchronized void setConnection(@Nullable Connection current, @Nullable String id) {
        connection = current;
        sessionId = id;
    }

    /** Runs the application's {@code code} for {@code events}. Whatever it throws becomes a {@link CallException}. */
    <T> T call(List<StoredEvent> events, Duration timeout, Callable<T> code) {
        startDeadline(events, timeout);
        T result;
        try {
            result = code.call();
        } catch (Throwable failure) {
            throw new CallException(failure);
        } finally {
            // Only the relay's stop flag ends a worker, and the flag would fail the next blocking operation.
            Thread.interrupted();
            if (!expireIfOverdue()) {
                call = null;
            }
        }
        if (timedOut) {
            throw new CallException(new OutboxException("The call timed out after " + timeout.toMillis() + " ms."));
        }
        return result;
    }

    /** Bounds the rest of the round, whose commit can run the application's callbacks for {@code events}. */
    void startDeadline(List<StoredEvent> events, Duration timeout) {
        if (!timedOut) {
            call = new Call(events, timeout, context.nanoClock().getAsLong());
        }
    }

    /** Returns the keys of timed-out calls that are still running, which must not be called again. */
    Set<Object> findBusyKeys() {
        Set<Object> keys = new HashSet<>();
        for (WatchedRound other : runningRounds) {
            Call otherCall = other.call;
            if (other.timedOut && otherCall != null) {
                otherCall.events().forEach(event -> keys.add(event.getKeyIdentity()));
            }
        }
        return keys;
    }

    boolean hasTimedOut() {
        return timedOut;
    }

    boolean isOverdue() {
        Call current = call;
        return !timedOut
                && current != null
                && context.nanoClock().getAsLong() - current.startNanos()
                        >= current.timeout().toNanos();
    }

    /** Returns whether the round has timed out. The worker calls it too, since a network timeout can come first. */
    boolean expireIfOverdue() {
        if (!isOverdue()) {
            return timedOut;
        }
        Connection aborted;
        String abortedSession;
        synchronized (this) {
            Call overdue = call;
            if (overdue == null || !isOverdue()) {
                return timedOut;
            }
            timedOut = true;
            DeliveryFailure failure = describeTimeout(overdue);
            if (!overdue.events().isEmpty()) {
                onTimeout.accept(overdue.events(), failure);
            }
            worker.interrupt();
            aborted = connection;
            abortedSession = sessionId;
            abort(aborted);
        }
        Thread.ofVirtual().name("outbox-watchdog").start(() -> releaseResources(aborted, abortedSession));
        return true;
    }

    private DeliveryFailure describeTimeout(Call overdue) {
        DeliveryFailure failure =
                DeliveryFailure.ofTimeout(overdue.timeout(), context.nanoClock().getAsLong() - overdue.startNanos());
        Throwable location = new OutboxException(failure.error());
        location.setStackTrace(worker.getStackTrace());
        log.warn(
                "Interrupting a call and rolling its round back (subscription={}).",
                context.subscription().name(),
                location);
        return failure;
    }

    private static void abort(@Nullable Connection aborted) {
        try {
            if (aborted != null) {
                aborted.abort(Runnable::run);
            }
        } catch (SQLException | RuntimeException e) {
            log.debug("Cannot abort the connection of a timed-out round", e);
        }
    }

    private void releaseResources(@Nullable Connection aborted, @Nullable String abortedSession) {
        try {
            if (!finished.await(GRACE_PERIOD.toNanos(), TimeUnit.NANOSECONDS)) {
                onAbandon.run();
                JdbcUtils.closeConnection(aborted);
            }
            if (abortedSession != null) {
                context.transactions().run(() -> context.store().queue().terminateSession(abortedSession));
            }
        } catch (InterruptedException | RuntimeException e) {
            log.debug("Cannot terminate the session of a timed-out round", e);
        }
    }

    /** Under the lock, so that no interrupt can reach the worker's next task. */
    synchronized void finish() {
        call = null;
        runningRounds.remove(this);
        finished.countDown();
        Thread.interrupted();
    }

    private record Call(List<StoredEvent> events, Duration timeout, long startNanos) {}

    /** Carries what the application's code has thrown, checked or not, out of the transaction. */
    static final class CallException extends RuntimeException {
        CallException(Throwable cause) {
            super(null, cause);
        }
    }
}
