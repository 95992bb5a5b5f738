package io.outbox.jdbc.internal.publish;

import static java.util.Objects.requireNonNull;

import io.outbox.OutboxException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Validates that a write of the outbox is atomic with the caller's Spring transaction. */
record TransactionValidator(DataSource dataSource) {

    private static final String FINISHED_REASON =
            "the transaction has already committed or rolled back, as in afterCommit or"
                    + " an AFTER_COMMIT listener. Call it before the commit, for example from an @EventListener,"
                    + " or annotate the application event with @PublishToOutbox.";

    /**
     * Returns the synchronisation of the current transaction, if that can write to {@code dataSource}.
     *
     * @param methodName the calling API method, for the error message
     * @param exceptionFactory creates the exception from a reason
     */
    OutboxTransactionSynchronization requireWritableTransaction(
            String methodName, Function<String, OutboxException> exceptionFactory) {
        OutboxTransactionSynchronization synchronization = OutboxTransactionSynchronization.getCurrent();
        if (synchronization == null) {
            throw exceptionFactory.apply(describeMissingTransaction(methodName));
        }
        if (synchronization.isFinished()) {
            throw exceptionFactory.apply(FINISHED_REASON);
        }
        if (!synchronization.ownsConnection(getBoundHolder())) {
            throw exceptionFactory.apply(
                    "the current transaction is on another DataSource than the outbox, or is a JTA transaction."
                            + " Use the transaction manager of the outbox's DataSource"
                            + describeAlternative(methodName));
        }
        if (synchronization.isReadOnly()) {
            throw exceptionFactory.apply(
                    "the transaction is read-only. Remove readOnly = true from the method that begins it.");
        }
        synchronization.markOutboxUsed();
        return synchronization;
    }

    /** Returns the connection of a writable transaction. */
    Connection getConnection() {
        ConnectionHolder holder = requireNonNull(getBoundHolder());
        if (holder.hasTimeout()) {
            // Throws if the transaction timeout has expired.
            holder.getTimeToLiveInMillis();
        }
        return holder.getConnection();
    }

    boolean isTransactionActive() {
        OutboxTransactionSynchronization synchronization = OutboxTransactionSynchronization.getCurrent();
        return synchronization != null && synchronization.ownsConnection(getBoundHolder());
    }

    boolean isTransactionConnection(Connection connection) throws SQLException {
        ConnectionHolder holder = getBoundHolder();
        if (holder == null || !TransactionSynchronizationManager.isActualTransactionActive()) {
            return false;
        }
        OutboxTransactionSynchronization synchronization = OutboxTransactionSynchronization.getCurrent();
        // A bound connection that the transaction does not own, as under JTA, is committed by the caller.
        return (synchronization == null || synchronization.ownsConnection(holder))
                && isSameConnection(holder.getConnection(), connection);
    }

    private static String describeMissingTransaction(String methodName) {
        // KafkaTransactionManager does not activate synchronisation, so only its bound resource shows the transaction.
        if (TransactionSynchronizationManager.getResourceMap().values().stream()
                .anyMatch(resource -> resource.getClass().getSimpleName().equals("KafkaResourceHolder"))) {
            return "the current transaction belongs to a KafkaTransactionManager, which spring.kafka.producer.transaction-id-prefix"
                    + " creates, and not to the database. Declare a @Primary JdbcTransactionManager or JpaTransactionManager bean.";
        }
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            return "there is no transaction. Call " + methodName
                    + " from a @Transactional method or a TransactionTemplate" + describeAlternative(methodName);
        }
        return TransactionSynchronizationManager.isSynchronizationActive()
                ? "the transaction manager is not attached to the outbox. Declare it as a bean, or pass it to Outbox.attach."
                : FINISHED_REASON;
    }

    private static String describeAlternative(String methodName) {
        return methodName.equals("publish") ? ", or use publish(connection, event)." : ".";
    }

    static boolean isSameConnection(Connection first, Connection second) throws SQLException {
        return unwrapConnection(first).equals(unwrapConnection(second));
    }

    private static Connection unwrapConnection(Connection connection) throws SQLException {
        // jOOQ, Spring and the pool can each add a proxy, and Spring's unwraps to itself.
        Connection target = DataSourceUtils.getTargetConnection(connection).unwrap(Connection.class);
        return target instanceof ConnectionProxy ? unwrapConnection(target) : target;
    }

    private @Nullable ConnectionHolder getBoundHolder() {
        return (ConnectionHolder) TransactionSynchronizationManager.getResource(dataSource);
    }
}
