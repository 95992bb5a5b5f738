package io.outbox.jdbc.internal.publish;

import io.outbox.OutboxException;
import io.outbox.jdbc.internal.store.RollbackGuard;
import io.outbox.jdbc.spi.SerializedEvent;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The pending events of one Spring transaction. It is bound to the thread unless the transaction is suspended. */
final class OutboxTransactionSynchronization implements TransactionSynchronization {

    private static final Logger log = LoggerFactory.getLogger(OutboxTransactionSynchronization.class);
    private static final Object RESOURCE_KEY = new Object();

    private final List<ConnectionHolder> connections;
    private final TransactionStatus transaction;
    private final List<ConnectionHolder> guardedConnections;
    private final boolean readOnly;
    private final PendingEventBuffer buffer = new PendingEventBuffer();
    private final List<SavepointState> savepoints = new ArrayList<>();
    private final List<Runnable> afterCommitCallbacks = new ArrayList<>();
    private @Nullable String rollbackReason;
    private boolean outboxUsed;
    private boolean finished;

    private OutboxTransactionSynchronization(List<ConnectionHolder> connections, TransactionStatus transaction) {
        this.connections = connections;
        this.transaction = transaction;
        this.readOnly = transaction.isReadOnly();
        guardedConnections = readOnly ? List.of() : RollbackGuardRegistry.guardConnections(connections);
    }

    static void registerSynchronization(List<ConnectionHolder> connections, TransactionStatus transaction) {
        OutboxTransactionSynchronization synchronization =
                new OutboxTransactionSynchronization(connections, transaction);
        TransactionSynchronizationManager.registerSynchronization(synchronization);
        synchronization.resume();
    }

    static @Nullable OutboxTransactionSynchronization getCurrent() {
        // Spring deactivates synchronisation before it calls any afterCompletion callback.
        return TransactionSynchronizationManager.isSynchronizationActive()
                ? (OutboxTransactionSynchronization) TransactionSynchronizationManager.getResource(RESOURCE_KEY)
                : null;
    }

    boolean ownsConnection(@Nullable ConnectionHolder connection) {
        return connections.contains(connection);
    }

    boolean canWrite() {
        return !readOnly && !connections.isEmpty();
    }

    boolean isReadOnly() {
        return readOnly;
    }

    boolean isFinished() {
        return finished;
    }

    /** Enables the savepoint check before commit, which detects an implicit rollback by MySQL. */
    void markOutboxUsed() {
        outboxUsed = true;
    }

    PendingEventBuffer getBuffer() {
        return buffer;
    }

    List<ConnectionHolder> getConnections() {
        return connections;
    }

    /** Makes the commit fail, unless the transaction is first rolled back to an earlier savepoint. */
    void forbidCommit(String reason) {
        rollbackReason = reason;
    }

    /** Writes the pending events. Nothing can be published afterwards. */
    void writeEvents() {
        try {
            if (rollbackReason != null) {
                throw new OutboxException("Transaction rolled back: " + rollbackReason + ".");
            }
            if (outboxUsed) {
                guardedConnections.forEach(
                        connection -> RollbackGuard.TRANSACTION.verifyAndRelease(connection.getConnection()));
                buffer.groupByPublisher()
                        .forEach((publisher, events) -> afterCommitCallbacks.add(publisher.writeBeforeCommit(events)));
            }
        } catch (RuntimeException e) {
            throw wrapTransactionException(e);
        } finally {
            markFinished();
        }
    }

    /** Spring does not roll back after a {@link TransactionException} in a commit callback. */
    static RuntimeException wrapTransactionException(RuntimeException failure) {
        return failure instanceof TransactionException
                ? new OutboxException(
                        "Cannot write the transaction's events, so it rolls back: " + failure.getMessage(), failure)
                : failure;
    }

    List<SerializedEvent> getPendingEvents(JdbcOutboxPublisher publisher) {
        if (finished || !canWrite() || transaction.isRollbackOnly() || rollbackReason != null) {
            return List.of();
        }
        transaction.flush();
        return buffer.groupByPublisher().getOrDefault(publisher, List.of());
    }

    void markFinished() {
        finished = true;
        buffer.clear();
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void savepoint(Object savepoint) {
        savepoints.add(new SavepointState(savepoint, buffer.createCheckpoint(), rollbackReason));
    }

    @Override
    public void savepointRollback(Object savepoint) {
        int index = findSavepoint(savepoint);
        if (index >= 0) {
            buffer.restoreCheckpoint(savepoints.get(index).checkpoint());
            rollbackReason = savepoints.get(index).rollbackReason();
            savepoints.subList(index + 1, savepoints.size()).clear();
        } else if (!buffer.isEmpty()) {
            forbidCommit("it was rolled back to savepoint " + savepoint + ", whose creation was not observed,"
                    + " so the events to discard are unknown. Create and roll back a savepoint through the same API");
        }
    }

    /** Removes {@code savepoint} and all later ones. An older savepoint with the same name becomes visible again. */
    void releaseSavepoint(Object savepoint) {
        int index = findSavepoint(savepoint);
        if (index >= 0) {
            savepoints.subList(index, savepoints.size()).clear();
        }
    }

    /** Handles a ROLLBACK statement, after which the connection continues in a new database transaction. */
    void discardAllEvents() {
        buffer.clear();
        savepoints.clear();
        rollbackReason = null;
    }

    private int findSavepoint(Object savepoint) {
        int index = savepoints.size() - 1;
        while (index >= 0 && !savepoints.get(index).savepoint().equals(savepoint)) {
            index--;
        }
        return index;
    }

    @Override
    public void suspend() {
        TransactionSynchronizationManager.unbindResourceIfPossible(RESOURCE_KEY);
    }

    @Override
    public void resume() {
        suspend();
        TransactionSynchronizationManager.bindResource(RESOURCE_KEY, this);
    }

    @Override
    public void afterCommit() {
        markFinished();
        afterCommitCallbacks.forEach(Runnable::run);
    }

    @Override
    public void afterCompletion(int status) {
        markFinished();
        suspend();
        if (status == STATUS_UNKNOWN && outboxUsed) {
            connections.forEach(OutboxTransactionSynchronization::rollBackOrAbort);
        }
    }

    /**
     * Spring leaves the database transaction open if its rollback fails or a callback throws a {@link
     * TransactionException}. It then restores auto-commit, which would commit the data without its events.
     */
    private static void rollBackOrAbort(ConnectionHolder holder) {
        try {
            Connection connection = holder.getConnection();
            try {
                connection.rollback();
            } catch (SQLException | RuntimeException | Error e) {
                connection.abort(Runnable::run);
            }
        } catch (SQLException | RuntimeException e) {
            log.debug("Cannot abort the connection of a transaction with an unknown outcome", e);
        }
    }

    private record SavepointState(
            Object savepoint,
            PendingEventBuffer.Checkpoint checkpoint,
            @Nullable String rollbackReason) {}
}
