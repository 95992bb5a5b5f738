package io.outbox.jdbc.internal.publish;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** Observes one manager's transactions for all outboxes. It needs no outbox, so it can be attached early. */
public final class OutboxTransactionListener implements TransactionExecutionListener {

    private static final boolean HIBERNATE_PRESENT = Stream.of(
                    "org.hibernate.Transaction", "org.springframework.orm.jpa.EntityManagerHolder")
            .allMatch(name -> ClassUtils.isPresent(name, OutboxTransactionListener.class.getClassLoader()));

    /** Connections that are bound before a transaction begins belong to an outer transaction. */
    private static final ThreadLocal<List<ConnectionHolder>> holdersBeforeBegin = new ThreadLocal<>();

    /** The write failure that Hibernate is about to wrap in its own exception. */
    private static final ThreadLocal<WriteFailure> hibernateWriteFailure = new ThreadLocal<>();

    private final ConfigurableTransactionManager manager;

    private OutboxTransactionListener(ConfigurableTransactionManager manager) {
        this.manager = manager;
    }

    public static synchronized void attach(ConfigurableTransactionManager manager) {
        if (manager.getTransactionExecutionListeners().stream()
                .noneMatch(OutboxTransactionListener.class::isInstance)) {
            List<TransactionExecutionListener> listeners =
                    new CopyOnWriteArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(new OutboxTransactionListener(manager));
            manager.setTransactionExecutionListeners(listeners);
        }
    }

    @Override
    public void beforeBegin(TransactionExecution transaction) {
        holdersBeforeBegin.set(getBoundConnectionHolders());
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable beginFailure) {
        List<ConnectionHolder> outerHolders = Objects.requireNonNullElse(holdersBeforeBegin.get(), List.of());
        holdersBeforeBegin.remove();
        if (beginFailure == null
                && transaction.isNewTransaction()
                && TransactionSynchronizationManager.isSynchronizationActive()) {
            List<ConnectionHolder> ownedHolders = getBoundConnectionHolders();
            ownedHolders.removeAll(outerHolders);
            OutboxTransactionSynchronization.registerSynchronization(ownedHolders, (TransactionStatus) transaction);
        }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        OutboxTransactionSynchronization synchronization = OutboxTransactionSynchronization.getCurrent();
        // This is also called when a savepoint is released.
        if (synchronization == null || !transaction.isNewTransaction()) {
            return;
        }
        // JpaTransactionManager calls this method even for a rollback-only transaction.
        if (!synchronization.canWrite() || transaction.isRollbackOnly()) {
            synchronization.markFinished();
        } else if (manager instanceof DataSourceTransactionManager) {
            synchronization.writeEvents();
        } else if (!HIBERNATE_PRESENT
                || !HibernateCommitCallback.tryRegister(
                        manager, () -> writeInHibernateCommit(transaction, synchronization))) {
            try {
                // The flush acquires the last row locks, and entity callbacks may publish during it.
                ((TransactionStatus) transaction).flush();
            } catch (TransactionException e) {
                throw OutboxTransactionSynchronization.wrapTransactionException(e);
            }
            synchronization.writeEvents();
        }
    }

    /** Frees the events first, because the rollback itself needs memory. */
    @Override
    public void beforeRollback(TransactionExecution transaction) {
        OutboxTransactionSynchronization synchronization = OutboxTransactionSynchronization.getCurrent();
        if (synchronization != null && transaction.isNewTransaction()) {
            synchronization.markFinished();
        }
    }

    /** Throws the unwrapped failure, because applications retry on its type, as under any other manager. */
    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable rollbackFailure) {
        WriteFailure failure = hibernateWriteFailure.get();
        if (failure != null && failure.transaction().equals(transaction)) {
            hibernateWriteFailure.remove();
            throw failure.exception();
        }
    }

    private static void writeInHibernateCommit(
            TransactionExecution transaction, OutboxTransactionSynchronization synchronization) {
        try {
            synchronization.writeEvents();
        } catch (RuntimeException e) {
            hibernateWriteFailure.set(new WriteFailure(transaction, e));
            throw e;
        }
    }

    private static List<ConnectionHolder> getBoundConnectionHolders() {
        List<ConnectionHolder> holders = new ArrayList<>(1);
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (resource instanceof ConnectionHolder holder) {
                holders.add(holder);
            }
        }
        return holders;
    }

    private record WriteFailure(TransactionExecution transaction, RuntimeException exception) {}
}
