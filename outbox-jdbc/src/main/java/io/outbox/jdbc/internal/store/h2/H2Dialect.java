package io.outbox.jdbc.internal.store.h2;

import io.outbox.jdbc.internal.store.JdbcAdminStore;
import io.outbox.jdbc.internal.store.JdbcBackfillStore;
import io.outbox.jdbc.internal.store.JdbcBacklogStore;
import io.outbox.jdbc.internal.store.JdbcDiagnosticsStore;
import io.outbox.jdbc.internal.store.JdbcEventWriter;
import io.outbox.jdbc.internal.store.JdbcHeldEventStore;
import io.outbox.jdbc.internal.store.JdbcInboxStore;
import io.outbox.jdbc.internal.store.JdbcRequeueStore;
import io.outbox.jdbc.internal.store.JdbcSubscriptionStore;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.SqlDialect;
import io.outbox.jdbc.internal.store.SqlExecutor;
import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.jdbc.spi.TransactionRunner;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** H2, for development and tests. Identifiers are quoted with backticks, whose case H2 folds as if they were unquoted. */
public final class H2Dialect implements SqlDialect {

    private static final String EPOCH = "TIMESTAMP WITH TIME ZONE '1970-01-01 00:00:00+00'";
    private static final String DUPLICATE_KEY = "23505";

    private final String schemaName;

    private H2Dialect(String schemaName) {
        this.schemaName = schemaName;
    }

    public static OutboxStore createStore(TransactionRunner transactions, String schemaName) {
        String catalogName = transactions.execute(() -> transactions
                .jdbc()
                .query(
                        "SELECT 1 AS `" + schemaName + "`",
                        (row, _) -> row.getMetaData().getColumnLabel(1))
                .getFirst());
        SqlExecutor sql = new SqlExecutor(new H2Dialect(catalogName), transactions);
        JdbcSubscriptionStore subscriptions = new JdbcSubscriptionStore(sql);
        JdbcEventWriter writer = new JdbcEventWriter(sql, subscriptions);
        return new OutboxStore(
                DatabaseType.H2,
                sql,
                new H2SchemaStore(sql),
                writer,
                new H2QueueStore(sql),
                new JdbcHeldEventStore(sql),
                new JdbcRequeueStore(sql, writer, subscriptions),
                subscriptions,
                new JdbcAdminStore(sql),
                new JdbcBacklogStore(sql, "dead = true"),
                new JdbcInboxStore(sql),
                new JdbcBackfillStore(sql),
                new JdbcDiagnosticsStore(sql));
    }

    @Override
    public String getSchemaName() {
        return schemaName;
    }

    @Override
    public String qualifySchema(String sql) {
        return sql.replace("io_outbox", "`" + schemaName + "`");
    }

    @Override
    public String translateStatement(String statement, boolean onApplicationConnection) {
        return qualifySchema(statement.replace('"', '`'));
    }

    /** H2 has no idle timeout. Its default lock timeout of two seconds is too short to wait for a round. */
    @Override
    public void setUpSession(SqlExecutor sql, @Nullable Duration idleTimeout) {
        if (sql.isSessionResetPending()) {
            return;
        }
        String setIsolation = "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL ";
        String isolation = sql.query(
                        "SELECT ISOLATION_LEVEL FROM INFORMATION_SCHEMA.SESSIONS WHERE SESSION_ID = SESSION_ID()",
                        row -> row.getString(1))
                .getFirst();
        if (!isolation.equals("READ COMMITTED")) {
            sql.update(setIsolation + "READ COMMITTED");
            sql.executeAfterTransaction(setIsolation + isolation);
        }
        if (idleTimeout != null) {
            sql.executeAfterTransaction("SET LOCK_TIMEOUT " + sql.queryLong("SELECT LOCK_TIMEOUT()"));
            sql.update("SET LOCK_TIMEOUT " + 2 * idleTimeout.toMillis());
        }
    }

    /** CURRENT_TIMESTAMP is constant within a transaction in most modes, but the outbox's own transactions are short. */
    @Override
    public String getCurrentTimeSql() {
        return "CURRENT_TIMESTAMP";
    }

    /** DATEDIFF ignores the offsets of its arguments. */
    @Override
    public String toEpochMicrosSql(String timestamp) {
        return "DATEDIFF(MICROSECOND, " + EPOCH + ", " + timestamp + " AT TIME ZONE 'UTC')";
    }

    /** DATEADD overflows for times that are centuries away. */
    @Override
    public String fromEpochMicrosSql(String micros) {
        return "(" + EPOCH + " + CAST(" + micros + " AS bigint) * INTERVAL '0.000001' SECOND)";
    }

    @Override
    public String getKeyDigestSql() {
        return "HASH('SHA-256', CASE WHEN e.`key` IS NULL THEN e.topic || X'01' || STRINGTOUTF8(e.position || ' ') || e.id ELSE e.topic || X'00' || e.`key` END)";
    }

    /** A failed statement does not abort the transaction, and each statement has one row. */
    @Override
    public int insertIfAbsent(SqlExecutor sql, String insert, @Nullable Object... arguments) {
        return sql.execute(
                insert,
                statement -> {
                    try {
                        return statement.executeUpdate();
                    } catch (SQLException e) {
                        if (DUPLICATE_KEY.equals(e.getSQLState())) {
                            return 0;
                        }
                        throw e;
                    }
                },
                arguments);
    }

    @Override
    public int getMaxRowsPerInsert() {
        return 1;
    }
}
