package io.outbox.jdbc.internal.store;

import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.jdbc.spi.TransactionRunner;
import java.time.Duration;

/** All SQL of one outbox. The stores run their statements in the current transaction of a {@link TransactionRunner}. */
public record OutboxStore(
        DatabaseType databaseType,
        SqlExecutor sql,
        JdbcSchemaStore schema,
        EventWriter writer,
        QueueStore queue,
        HeldEventStore held,
        RequeueStore requeue,
        JdbcSubscriptionStore subscriptions,
        JdbcAdminStore admin,
        JdbcBacklogStore backlog,
        JdbcInboxStore inbox,
        JdbcBackfillStore backfill,
        JdbcDiagnosticsStore diagnostics) {

    /** The number of lanes in each subscription, as in the schema. */
    public static final int LANES = 16;

    /** See {@link SqlDialect#setUpSession}. */
    public void setUpSession(Duration idleTimeout) {
        sql.dialect.setUpSession(sql, idleTimeout);
    }
}
