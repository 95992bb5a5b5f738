package io.outbox.jdbc.internal.store.postgresql;

import static java.util.Objects.requireNonNull;

import io.outbox.OutboxException;
import io.outbox.jdbc.internal.store.JdbcSubscriptionStore;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.SqlDialect;
import io.outbox.jdbc.internal.store.SqlExecutor;
import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.jdbc.spi.TransactionRunner;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** PostgreSQL 15 and later. */
public final class PostgreSqlDialect implements SqlDialect {

    private static final String SET_UP_SESSION = """
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
            SELECT set_config('idle_in_transaction_session_timeout', ?::bigint::text, true), set_config('jit', 'off', true)
            """;

    private final String schemaName;
    private final ServerEncoding encoding;

    private PostgreSqlDialect(String schemaName, ServerEncoding encoding) {
        this.encoding = encoding;
        this.schemaName = schemaName;
    }

    /** {@code schemaName} has been validated, and contains no quotes. */
    public static OutboxStore createStore(TransactionRunner transactions, String schemaName) {
        String encoding = transactions.execute(() -> {
            verifyPrepareThreshold(transactions.connection());
            return requireNonNull(transactions.jdbc().queryForObject("SHOW server_encoding", String.class));
        });
        PostgreSqlExecutor sql =
                new PostgreSqlExecutor(new PostgreSqlDialect(schemaName, ServerEncoding.of(encoding)), transactions);
        return new OutboxStore(
                DatabaseType.POSTGRESQL,
                sql,
                new PostgreSqlSchemaStore(sql),
                new PostgreSqlEventWriter(sql),
                new PostgreSqlQueueStore(sql),
                new PostgreSqlHeldEventStore(sql),
                new PostgreSqlRequeueStore(sql),
                new JdbcSubscriptionStore(sql, "array_to_string(local_topics, ',')", "string_to_array(?, ',')"),
                new PostgreSqlAdminStore(sql),
                new PostgreSqlBacklogStore(sql),
                new PostgreSqlInboxStore(sql),
                new PostgreSqlBackfillStore(sql),
                new PostgreSqlDiagnosticsStore(sql));
    }

    /** With forced binary transfer, the driver sends wrong result formats for a pipeline, and the server rejects it. */
    private static void verifyPrepareThreshold(Connection connection) {
        Object threshold;
        try {
            Class<?> type = Class.forName("org.postgresql.PGConnection");
            threshold = type.getMethod("getPrepareThreshold").invoke(connection.unwrap(type));
        } catch (ReflectiveOperationException | SQLException _) {
            // Another driver, which has no such setting.
            return;
        }
        if (threshold.equals(-1)) {
            throw new OutboxException(
                    "The PostgreSQL driver's setting prepareThreshold=-1 breaks the relay's pipelined queries."
                            + " Set prepareThreshold=1, which also prepares each statement on its first use.");
        }
    }

    @Override
    public String getSchemaName() {
        return schemaName;
    }

    @Override
    public String qualifySchema(String sql) {
        return sql.replace("io_outbox", '"' + schemaName + '"');
    }

    @Override
    public void setUpSession(SqlExecutor sql, @Nullable Duration idleTimeout) {
        sql.execute(SET_UP_SESSION, PreparedStatement::execute, idleTimeout == null ? 0 : idleTimeout.toMillis());
    }

    @Override
    public String getCurrentTimeSql() {
        return "statement_timestamp()";
    }

    @Override
    public String toEpochMicrosSql(String timestamp) {
        return "(extract(epoch FROM " + timestamp + ") * 1000000)::bigint";
    }

    @Override
    public String fromEpochMicrosSql(String micros) {
        return "(timestamptz 'epoch' + (" + micros + ") * interval '1 microsecond')";
    }

    @Override
    public String getKeyDigestSql() {
        return "io_outbox.outbox_key_digest(e.topic, e.key, e.id, e.position)";
    }

    /** In this schema, {@code from_arrival} is only a lower bound. */
    @Override
    public String getHeadArrivalSql(String alias) {
        return """
                (SELECT min(h.arrival) FROM io_outbox.outbox_held h
                 WHERE h.subscription = %1$s.subscription AND h.key_digest = %1$s.key_digest AND h.arrival >= %1$s.from_arrival)
                """.formatted(alias);
    }

    @Override
    public void preferIndexScans(SqlExecutor sql) {
        sql.hasRows(PostgreSqlExecutor.SET_RELAY_PLANNER);
    }

    @Override
    public int insertIfAbsent(SqlExecutor sql, String insert, @Nullable Object... arguments) {
        return sql.update(insert + " ON CONFLICT DO NOTHING", arguments);
    }

    @Override
    public Object bindText(String text) {
        return encoding.escapeText(text);
    }

    @Override
    public @Nullable String readText(ResultSet row, int column) throws SQLException {
        String text = row.getString(column);
        return text == null ? null : encoding.unescapeText(text);
    }
}
