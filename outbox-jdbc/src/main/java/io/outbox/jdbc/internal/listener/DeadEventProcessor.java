package io.outbox.jdbc.internal.listener;

import io.outbox.DeadEvent;
import io.outbox.DeadEventHandler;
import io.outbox.OutboxException;
import io.outbox.OutboxPublisher;
import io.outbox.jdbc.internal.delivery.FailureClassifier;
import io.outbox.jdbc.internal.delivery.SubscriptionContext;
import io.outbox.jdbc.internal.store.JdbcDeadEventStore;
import io.outbox.jdbc.internal.store.JdbcDeadEventStore.DeadKey;
import io.outbox.jdbc.internal.store.JdbcDeadEventStore.DeadRow;
import io.outbox.jdbc.internal.store.QueueStore;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.sink.OutboxRecord;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.function.ThrowingSupplier;

/**
 * A periodic task that passes dead events to a {@link DeadEventHandler}, one at a time. The handler runs on its own
 * thread, and the event's lane is locked only after it has returned, so it can never block the relay.
 */
public final class DeadEventProcessor implements BooleanSupplier {

    private static final Logger log = LoggerFactory.getLogger(DeadEventProcessor.class);
    private static final int PAGE_SIZE = 1000;
    private static final int MAX_ABANDONED_CALLS = 32;
    private static final Duration CHECK_INTERVAL = Duration.ofMillis(200);

    private final ListenerSubscriptionFactory factory;
    private final SubscriptionContext context;
    private final JdbcDeadEventStore store;
    private final DeadEventHandler handler;
    private final OutboxPublisher publisher;
    private final TransactionRunner transactions;
    private final BooleanSupplier relayIsRunning;
    private final Map<DeadKey, Backoff> backoffs = new ConcurrentHashMap<>();
    private final Map<DeadKey, Thread> abandonedCalls = new ConcurrentHashMap<>();
    private volatile @Nullable Thread worker;
    private volatile long lastNumber;

    public DeadEventProcessor(
            ListenerSubscriptionFactory factory,
            DeadEventHandler handler,
            OutboxPublisher publisher,
            TransactionRunner transactions,
            BooleanSupplier relayIsRunning) {
        this.factory = factory;
        this.context = factory.brokerContext();
        this.store = new JdbcDeadEventStore(context.store());
        this.handler = handler;
        this.publisher = publisher;
        this.transactions = transactions;
        this.relayIsRunning = relayIsRunning;
    }

    /** Starts a worker for the next page of dead events, unless one is running. */
    @Override
    public boolean getAsBoolean() {
        Thread previousWorker = worker;
        if (!relayIsRunning.getAsBoolean() || (previousWorker != null && previousWorker.isAlive())) {
            return false;
        }
        List<DeadKey> keys = context.transactions().execute(() -> store.findUnhandledKeys(lastNumber, PAGE_SIZE));
        if (lastNumber == 0 && keys.size() < PAGE_SIZE) {
            backoffs.keySet().retainAll(keys);
        }
        lastNumber = keys.size() < PAGE_SIZE ? 0 : keys.getLast().number();
        if (!keys.isEmpty()) {
            worker = Thread.ofVirtual().name("outbox-dead-events").start(() -> processKeys(keys));
        }
        return false;
    }

    /** Calls the handler on this thread for an event that is not stored as dead. Returns whether it is discarded. */
    public boolean callHandlerDirectly(String subscription, OutboxRecord record, Throwable failure) {
        DeadRow row = new DeadRow(record, 1, FailureClassifier.describe(failure));
        return transactions.isTransactionOpen()
                ? callHandler(subscription, row)
                : transactions.execute(() -> callHandler(subscription, row));
    }

    private boolean callHandler(String subscription, DeadRow row) {
        DeadEvent event = new DeadEvent(
                subscription,
                ListenerInvoker.toReceivedEvent(row.record(), row.record().payload()),
                row.attempts(),
                row.error());
        DeadEventHandler.Action action = ThrowingSupplier.of(() -> handler.handleDeadEvent(event, publisher))
                .get();
        JpaSupport.flushAndClear();
        return action == DeadEventHandler.Action.DISCARD;
    }

    private void processKeys(List<DeadKey> keys) {
        List<String> errors = new ArrayList<>();
        for (DeadKey key : keys) {
            abandonedCalls.values().removeIf(thread -> !thread.isAlive());
            Backoff backoff = backoffs.get(key);
            if (!relayIsRunning.getAsBoolean()
                    || abandonedCalls.size() >= MAX_ABANDONED_CALLS
                    || abandonedCalls.containsKey(key)
                    || (backoff != null && System.nanoTime() - backoff.endNanos() < 0)) {
                continue;
            }
            String error = new HandlerCall(key).runWithTimeout();
            if (error == null) {
                backoffs.remove(key);
            } else {
                long delayNanos = backoff == null
                        ? context.retry().initialDelay().toNanos()
                        : Math.min(
                                2 * backoff.delayNanos(),
                                context.retry().maxDelay().toNanos());
                backoffs.put(key, new Backoff(delayNanos, System.nanoTime() + delayNanos));
                errors.add("id=" + key.eventId() + ": " + error);
            }
        }
        if (!errors.isEmpty() && relayIsRunning.getAsBoolean()) {
            log.warn(
                    "The DeadEventHandler failed for {} events, which stay dead; retrying with backoff. First failure: {}",
                    errors.size(),
                    errors.getFirst());
        }
    }

    private record Backoff(long delayNanos, long endNanos) {}

    /** One call and its transaction. After a timeout its connection is aborted, so it can never commit. */
    private final class HandlerCall {

        private final DeadKey key;
        private volatile @Nullable String error;
        private volatile @Nullable String sessionId;
        private @Nullable Connection connection;
        private boolean transactionBegan;
        private boolean timedOut;

        HandlerCall(DeadKey key) {
            this.key = key;
        }

        /** Returns the error, or {@code null} on success. */
        @Nullable
        String runWithTimeout() {
            Duration timeout = context.policy().get().getRoundTimeout();
            long deadlineNanos = System.nanoTime() + timeout.toNanos();
            Thread thread = Thread.ofVirtual().name("outbox-dead-event-handler").start(() -> {
                try {
                    context.transactions().execute(() -> store.readEvent(key)).ifPresent(this::processEvent);
                } catch (Throwable failure) {
                    error = FailureClassifier.describe(failure);
                }
            });
            try {
                while (!thread.join(CHECK_INTERVAL)) {
                    if (System.nanoTime() - deadlineNanos >= 0 || !relayIsRunning.getAsBoolean()) {
                        abandonedCalls.put(key, thread);
                        abortCall(thread);
                        return "The call timed out after " + timeout.toMillis() + " ms.";
                    }
                }
                return error;
            } catch (InterruptedException | SQLException | RuntimeException e) {
                return "Cannot abort the call: " + FailureClassifier.describe(e);
            }
        }

        private void processEvent(DeadRow row) {
            ContextPropagation propagation = factory.propagation();
            try {
                propagation.runInContext(
                        propagation.readContext(row.record()), () -> runTransaction(transactions, row));
            } catch (RuntimeException e) {
                if (transactionBegan || propagation.isEmpty()) {
                    throw e;
                }
                // An invalid context may be why the event is dead, and must not keep it from the handler.
                runTransaction(factory.createJdbcTransactionRunner(), row);
            }
        }

        private void runTransaction(TransactionRunner runner, DeadRow row) {
            QueueStore queue = context.store().queue();
            runner.run(() -> {
                transactionBegan = true;
                setConnection(runner.connection());
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCompletion(int status) {
                        // From here on the pool may give the connection to another thread.
                        setConnection(null);
                    }
                });
                sessionId = queue.readSessionId();
                String subscription = factory.subscriptions().read(runner.connection()).subscriptions().stream()
                        .filter(candidate -> candidate.id() == key.subscription())
                        .findFirst()
                        .orElseThrow()
                        .name();
                queue.beforeHandler();
                boolean discard = callHandler(subscription, row);
                queue.afterHandler();
                if (isTimedOut() || !store.completeEvent(key, discard)) {
                    throw new OutboxException("The event was handled, retried or paused elsewhere during the call.");
                }
                queue.beforeHandler();
            });
        }

        private synchronized void setConnection(@Nullable Connection newConnection) {
            if (timedOut && newConnection != null) {
                throw new OutboxException("The call timed out before its transaction began.");
            }
            connection = newConnection;
        }

        private synchronized boolean isTimedOut() {
            return timedOut;
        }

        private void abortCall(Thread thread) throws InterruptedException, SQLException {
            Connection aborted;
            synchronized (this) {
                timedOut = true;
                aborted = connection;
                thread.interrupt();
                if (aborted == null) {
                    return;
                }
                aborted.abort(Runnable::run);
            }
            if (!thread.join(CHECK_INTERVAL)) {
                JdbcUtils.closeConnection(aborted);
            }
            String abortedSession = sessionId;
            if (abortedSession != null) {
                context.transactions().run(() -> context.store().queue().terminateSession(abortedSession));
            }
        }
    }
}
