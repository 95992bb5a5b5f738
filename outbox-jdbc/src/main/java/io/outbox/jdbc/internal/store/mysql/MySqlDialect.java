package io.outbox.jdbc.internal.store.mysql;

import static java.util.Objects.requireNonNull;

import io.outbox.OutboxException;
import io.outbox.jdbc.internal.store.JdbcAdminStore;
import io.outbox.jdbc.internal.store.JdbcBackfillStore;
import io.outbox.jdbc.internal.store.JdbcBacklogStore;
import io.outbox.jdbc.internal.store.JdbcEventWriter;
import io.outbox.jdbc.internal.store.JdbcHeldEventStore;
import io.outbox.jdbc.internal.store.JdbcInboxStore;
import io.outbox.jdbc.internal.store.JdbcRequeueStore;
import io.outbox.jdbc.internal.store.JdbcSubscriptionStore;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.OutboxTable;
import io.outbox.jdbc.internal.store.RollbackGuard;
import io.outbox.jdbc.internal.store.SqlDialect;
import io.outbox.jdbc.internal.store.SqlExecutor;
import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.sink.SizeLimit;
import java.nio.CharBuffer;
import java.sql.ResultSet;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;

/** MySQL and MariaDB, with either vendor's driver. Times are stored in UTC. */
public final class MySqlDialect implements SqlDialect {

    private static final String EPOCH = "TIMESTAMP '1970-01-01 00:00:00'";
    private static final int MAX_KEYS_PER_STATEMENT = 20_000;

    private final String schemaName;
    private final String quotedSchema;
    private final boolean isConnectionDatabase;
    private final SizeLimit sizeLimit;
    private final String isolationVariable;
    private final List<String> timeoutVariables;
    private final boolean hasSnapshotIsolation;
    private final boolean isGalera;
    private final TransactionRunner transactions;
    private final String restoreSession;
    private final String safeUpdatesOffPrefix;

    private MySqlDialect(TransactionRunner transactions, String configuredSchema) {
        this.transactions = transactions;
        JdbcTemplate jdbc = transactions.jdbc();
        String database = jdbc.queryForObject("SELECT database()", String.class);
        if (database == null) {
            throw new OutboxException(
                    "The connection has no database. Name one in its URL, as in jdbc:mysql://host/shop.");
        }
        isConnectionDatabase = configuredSchema.equals(SchemaSettings.DEFAULTS.name());
        schemaName = isConnectionDatabase ? database : configuredSchema;
        quotedSchema = "`" + schemaName.replace("`", "``") + "`";

        // A driver can escape each byte as two.
        long maxBytes = requireNonNull(jdbc.queryForObject("SELECT @@max_allowed_packet", Long.class)) / 2 - 4096;
        sizeLimit = maxBytes < SizeLimit.LARGEST.bytes()
                ? new SizeLimit((int) maxBytes, "half of the database's max_allowed_packet")
                : SizeLimit.LARGEST;

        Map<String, String> variables = new HashMap<>();
        jdbc.query("""
                SHOW VARIABLES WHERE variable_name IN
                    ('transaction_isolation', 'idle_write_transaction_timeout', 'innodb_snapshot_isolation', 'wsrep_on')
                """, (ResultSet row) -> {
            variables.put(row.getString(1), row.getString(2));
        });
        hasSnapshotIsolation = variables.containsKey("innodb_snapshot_isolation");
        isGalera = "ON".equals(variables.get("wsrep_on"));
        boolean isMariaDb = variables.containsKey("idle_write_transaction_timeout");
        // MariaDB would treat the list of keys as a table that is changed without an index.
        safeUpdatesOffPrefix = isMariaDb ? "SET STATEMENT sql_safe_updates = 0 FOR " : "";
        isolationVariable = variables.containsKey("transaction_isolation") ? "transaction_isolation" : "tx_isolation";
        // They cover a client that stops between statements, while sending one, and while receiving a result.
        timeoutVariables = isMariaDb
                ? List.of(
                        "idle_write_transaction_timeout",
                        "idle_readonly_transaction_timeout",
                        "net_read_timeout",
                        "net_write_timeout")
                : List.of("wait_timeout", "net_read_timeout", "net_write_timeout");
        restoreSession = "SET " + joinTimeoutAssignments(name -> "@@session." + name + " = @outbox_" + name)
                + (hasSnapshotIsolation ? ", @@session.innodb_snapshot_isolation = @outbox_snapshot_isolation" : "")
                + ", @@session.%1$s = @@session.%1$s".formatted(isolationVariable);
    }

    /** With the default {@code schemaName}, the tables are in the connection's database. */
    public static OutboxStore createStore(DatabaseType type, TransactionRunner transactions, String schemaName) {
        MySqlDialect dialect = transactions.execute(() -> new MySqlDialect(transactions, schemaName));
        SqlExecutor sql = new SqlExecutor(dialect, transactions);
        JdbcSubscriptionStore subscriptions = new JdbcSubscriptionStore(sql);
        JdbcEventWriter writer = new MySqlEventWriter(sql, dialect, subscriptions);
        return new OutboxStore(
                type,
                sql,
                new MySqlSchemaStore(sql),
                writer,
                new MySqlQueueStore(sql),
                new JdbcHeldEventStore(sql),
                new JdbcRequeueStore(sql, writer, subscriptions),
                subscriptions,
                new JdbcAdminStore(sql),
                new JdbcBacklogStore(sql, "dead = true"),
                new JdbcInboxStore(sql),
                new JdbcBackfillStore(sql),
                new MySqlDiagnosticsStore(sql));
    }

    @Override
    public String getSchemaName() {
        return schemaName;
    }

    @Override
    public String qualifySchema(String sql) {
        return sql.replace("io_outbox", quotedSchema);
    }

    /** An application's connection can lead to another tenant's database, and the statement must then use that one. */
    @Override
    public String translateStatement(String statement, boolean onApplicationConnection) {
        return statement
                .replace('"', '`')
                .replace("io_outbox.", onApplicationConnection && isConnectionDatabase ? "" : quotedSchema + ".");
    }

    /** Without a scope, the isolation level applies to the next transaction only, and is rejected inside one. */
    @Override
    public void setUpSession(SqlExecutor sql, @Nullable Duration idleTimeout) {
        if (sql.isSessionResetPending()) {
            return;
        }
        if (idleTimeout == null) {
            sql.update("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
            return;
        }
        // On Galera, the guard's savepoint has already started the transaction, which has done nothing else yet.
        boolean restartsTransaction = isGalera && transactions.isInApplicationManager();
        if (restartsTransaction) {
            sql.update("COMMIT");
        }
        long seconds = Math.ceilDiv(idleTimeout.toMillis(), 1000);
        sql.update("SET @@" + isolationVariable + " = 'READ-COMMITTED', "
                + joinTimeoutAssignments(
                        name -> "@outbox_" + name + " = @@session." + name + ", @@session." + name + " = " + seconds)
                + (hasSnapshotIsolation
                        ? ", @outbox_snapshot_isolation = @@session.innodb_snapshot_isolation, @@session.innodb_snapshot_isolation = 0"
                        : ""));
        sql.executeAfterTransaction(restoreSession);
        if (restartsTransaction) {
            RollbackGuard.TRANSACTION.set(sql.getConnection());
        }
    }

    /** Lets {@code statement} see and change rows that are newer than the snapshot of the application's transaction. */
    String disableSnapshotIsolation(String statement) {
        return hasSnapshotIsolation ? "SET STATEMENT innodb_snapshot_isolation = 0 FOR " + statement : statement;
    }

    @Override
    public String getCurrentTimeSql() {
        return "utc_timestamp(6)";
    }

    @Override
    public String toEpochMicrosSql(String timestamp) {
        return "timestampdiff(MICROSECOND, " + EPOCH + ", " + timestamp + ")";
    }

    @Override
    public String fromEpochMicrosSql(String micros) {
        return "timestampadd(MICROSECOND, " + micros + ", " + EPOCH + ")";
    }

    @Override
    public String getKeyDigestSql() {
        return "unhex(sha2(concat(e.topic, coalesce(concat(x'00', e.key), concat(x'01', e.position, ' ', e.id))), 256))";
    }

    @Override
    public String getIndexHint(String index) {
        return "FORCE INDEX (" + index + ")";
    }

    @Override
    public int insertIfAbsent(SqlExecutor sql, String insert, @Nullable Object... arguments) {
        return sql.update(disableSnapshotIsolation(insert.replace("INSERT INTO", "INSERT IGNORE INTO")), arguments);
    }

    @Override
    public SizeLimit getSizeLimit() {
        return sizeLimit;
    }

    @Override
    public String getRowsByKeySql(OutboxTable table) {
        return getKeyJoin(table) + " WHERE true";
    }

    @Override
    public String getDeleteByKeySql(OutboxTable table) {
        return safeUpdatesOffPrefix + "DELETE e FROM " + getKeyJoin(table);
    }

    @Override
    public String getUpdateByKeySql(OutboxTable table, String assignments) {
        return safeUpdatesOffPrefix + "UPDATE " + getKeyJoin(table) + " SET " + assignments;
    }

    @Override
    public List<@Nullable Object[]> bindKeys(List<String> keys) {
        return SqlExecutor.splitIntoBatches(keys, MAX_KEYS_PER_STATEMENT, sizeLimit, String::length).stream()
                .map(batch -> SqlExecutor.toArguments(CharBuffer.wrap("[" + String.join(",", batch) + "]")))
                .toList();
    }

    /** With an IN list, the optimizer would scan a table that it estimates to be small. */
    private static String getKeyJoin(OutboxTable table) {
        StringJoiner columns = new StringJoiner(", ");
        StringJoiner conditions = new StringJoiner(" AND ");
        int index = 0;
        for (String column : table.getKeyColumns()) {
            boolean isBinary = OutboxTable.isBinaryColumn(column);
            columns.add("k" + index + (isBinary ? " varchar(4000) CHARACTER SET ascii" : " bigint") + " PATH '$["
                    + index + "]'");
            conditions.add("e." + column + (isBinary ? " = unhex(j.k" + index + ")" : " = j.k" + index));
            index++;
        }
        return "json_table(?, '$[*]' COLUMNS (" + columns + ")) j STRAIGHT_JOIN " + table.getQualifiedName()
                + " e FORCE INDEX (PRIMARY) ON " + conditions;
    }

    private String joinTimeoutAssignments(UnaryOperator<String> assignment) {
        return timeoutVariables.stream().map(assignment).collect(Collectors.joining(", "));
    }
}
