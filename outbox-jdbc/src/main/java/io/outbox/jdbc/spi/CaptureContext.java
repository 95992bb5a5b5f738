package io.outbox.jdbc.spi;

import io.outbox.sink.OutboxSink;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The operations of one outbox that a capture source needs. */
public interface CaptureContext {

    DatabaseType databaseType();

    TransactionRunner transactions();

    /** Raises the network timeout of the current transaction, for a statement that scans a whole table. */
    default void extendNetworkTimeout() {
        try {
            transactions().connection().setNetworkTimeout(Runnable::run, (int)
                    TransactionRunner.LONG_TIMEOUT.toMillis());
        } catch (SQLException e) {
            throw SqlExceptions.translate("set the network timeout", e);
        }
    }

    /** Replaces the default schema name in {@code sql} with the configured one. */
    String qualifySchema(String sql);

    /** Runs the pending scripts of {@code migrations}, or throws if {@code outbox.schema.migrate} is false. */
    void applyMigrations(Migrations migrations);

    /** Returns the pending scripts of {@code migrations} as SQL; empty if there are none. */
    String buildPendingScript(Migrations migrations);

    /** Queries the subscriptions in the current transaction of {@link #transactions()}. */
    RoutingTable readRoutingTable();

    /** Inserts {@code events} in the current transaction of {@link #transactions()}. It fails for an unroutable topic. */
    void enqueue(List<SerializedEvent> events);

    /**
     * Creates a stage unless it exists, and serves it. A stage is a subscription into which triggers insert, and whose
     * {@code sink} runs in the round's transaction. If the sink throws, the round rolls back and is bisected until the
     * failed event is found.
     *
     * @param id the negative subscription id that the stage's triggers insert
     */
    void registerStage(int id, String name, OutboxSink sink);

    /**
     * Repeats {@code task} while the relay runs. The task may use one connection at a time.
     *
     * @param delay the time between two runs; skipped when the task returns {@code true}
     */
    void schedulePeriodicTask(String name, Duration delay, BooleanSupplier task);
}
