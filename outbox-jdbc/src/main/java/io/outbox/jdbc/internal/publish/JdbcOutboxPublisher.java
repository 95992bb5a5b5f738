package io.outbox.jdbc.internal.publish;

import io.outbox.OutboxEvent;
import io.outbox.OutboxException;
import io.outbox.OutboxPublisher;
import io.outbox.jdbc.internal.store.EventWriter;
import io.outbox.jdbc.settings.PublishSettings;
import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.jdbc.spi.SqlExceptions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;

/** Buffers events in the caller's transaction, and writes them before it commits. */
public final class JdbcOutboxPublisher implements OutboxPublisher {

    private final TransactionValidator transactionValidator;
    private final EventWriter writer;
    private final EventEncoder encoder;
    private final PublishSettings settings;
    private final CommitNotifier commitNotifier;

    public JdbcOutboxPublisher(
            DataSource dataSource,
            EventWriter writer,
            EventEncoder encoder,
            PublishSettings settings,
            CommitNotifier commitNotifier) {
        this.transactionValidator = new TransactionValidator(dataSource);
        this.writer = writer;
        this.encoder = encoder;
        this.settings = settings;
        this.commitNotifier = commitNotifier;
        if (writer.rollsBackSilently()) {
            RollbackGuardRegistry.registerDataSource(dataSource);
        }
    }

    @Override
    public UUID publish(OutboxEvent event) {
        OutboxTransactionSynchronization synchronization = transactionValidator.requireWritableTransaction(
                "publish", reason -> createPublishException(event, reason));
        UUID id = encoder.resolveId(event);
        SerializedEvent encoded = encoder.encode(id, event, transactionValidator::getConnection);
        String error = synchronization.getBuffer().tryAddEvent(this, encoded, settings.maxPendingBytes());
        if (error != null) {
            throw createPublishException(event, error);
        }
        return id;
    }

    @Override
    public UUID publish(Connection connection, OutboxEvent event) {
        try {
            if (connection.getAutoCommit()) {
                throw createPublishException(
                        event,
                        "the connection is in auto-commit mode, so the insert would not be atomic."
                                + " Call setAutoCommit(false) before publish.");
            }
            if (transactionValidator.isTransactionConnection(connection)) {
                return publish(event);
            }
            UUID id = encoder.resolveId(event);
            List<SerializedEvent> encoded = List.of(encoder.encode(id, event, () -> connection));
            writer.writePreservingLastInsertId(connection, encoded);
            // The commit cannot be observed, but a wake-up shortens the poll interval of the relay temporarily.
            commitNotifier.createCallback(connection, encoded).run();
            return id;
        } catch (SQLException e) {
            throw new OutboxException(
                    "Cannot write the event for topic " + event.topic() + "; roll back. "
                            + SqlExceptions.getFirstLine(e),
                    e);
        }
    }

    @Override
    public boolean cancel(UUID id) {
        OutboxTransactionSynchronization synchronization = transactionValidator.requireWritableTransaction(
                "cancel", reason -> new OutboxException("Cannot cancel event " + id + ": " + reason));
        try {
            return synchronization.getBuffer().cancelEvent(id.toString())
                    || writer.cancel(transactionValidator.getConnection(), id.toString());
        } catch (SQLException e) {
            throw SqlExceptions.translate("cancel " + id, e);
        }
    }

    /** Flushes the current transaction, and returns the events that its commit would write, in order. */
    public List<SerializedEvent> listPendingEvents() {
        OutboxTransactionSynchronization synchronization = OutboxTransactionSynchronization.getCurrent();
        return synchronization == null ? List.of() : synchronization.getPendingEvents(this);
    }

    /** Returns whether the current transaction is on this publisher's data source. */
    public boolean isTransactionActive() {
        return transactionValidator.isTransactionActive();
    }

    /** Returns the callback to run after the commit. */
    Runnable writeBeforeCommit(List<SerializedEvent> events) {
        Connection connection = transactionValidator.getConnection();
        try {
            writer.write(connection, events);
        } catch (SQLException e) {
            throw SqlExceptions.translate("write the transaction's events, so it rolls back", e);
        }
        return commitNotifier.createCallback(connection, events);
    }

    private static OutboxException createPublishException(OutboxEvent event, String reason) {
        return new OutboxException("Cannot publish to topic \"" + event.topic() + "\": " + reason);
    }
}
