package io.outbox.jdbc.internal.store;

import static java.util.Objects.requireNonNull;

import io.outbox.jdbc.spi.SqlExceptions;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.sink.SizeLimit;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Runs the shared statements in one dialect, and splits those for many rows to fit the database's limits. It changes rows
 * only by primary key: on MySQL, a change that scans waits for each uncommitted row that it passes, and can deadlock.
 */
public class SqlExecutor {

    private static final Logger log = LoggerFactory.getLogger(SqlExecutor.class);
    private static final int MAX_STATEMENT_BYTES = 1 << 20;
    private static final int MAX_QUERIES_PER_UNION = 100;

    public final SqlDialect dialect;
    private final Supplier<Connection> connection;
    private final boolean onApplicationConnection;

    /** Creates an executor for the transaction that the calling thread runs in {@code transactions}. */
    public SqlExecutor(SqlDialect dialect, TransactionRunner transactions) {
        this(dialect, transactions::connection, false);
    }

    private SqlExecutor(SqlDialect dialect, Supplier<Connection> connection, boolean onApplicationConnection) {
        this.dialect = dialect;
        this.connection = connection;
        this.onApplicationConnection = onApplicationConnection;
    }

    public SqlExecutor withConnection(Connection other) {
        return new SqlExecutor(dialect, () -> other, true);
    }

    public Connection getConnection() {
        return connection.get();
    }

    /** Binds a {@link String} as the dialect's text, a {@link CharSequence} unchanged, and an {@link Instant} in microseconds. */
    public <T> T execute(String statement, StatementCallback<T> callback, @Nullable Object... arguments) {
        try (PreparedStatement prepared =
                getConnection().prepareStatement(dialect.translateStatement(statement, onApplicationConnection))) {
            for (int i = 0; i < arguments.length; i++) {
                prepared.setObject(
                        i + 1,
                        switch (arguments[i]) {
                            case null -> null;
                            case String text -> dialect.bindText(text);
                            case CharSequence characters -> characters.toString();
                            case Instant time -> time.getEpochSecond() * 1_000_000 + Math.ceilDiv(time.getNano(), 1000);
                            case Object other -> other;
                        });
            }
            return callback.execute(prepared);
        } catch (SQLException e) {
            throw SqlExceptions.translate("run a statement on the outbox schema " + dialect.getSchemaName(), e);
        }
    }

    public int update(String statement, @Nullable Object... arguments) {
        // Before execute(), MySQL's driver would ask the server whether the session is read-only.
        return execute(statement, PreparedStatement::executeUpdate, arguments);
    }

    public <T> List<T> query(String query, RowReader<T> reader, @Nullable Object... arguments) {
        return execute(
                query,
                statement -> {
                    List<T> rows = new ArrayList<>();
                    for (ResultSet row = statement.executeQuery(); row.next(); ) {
                        rows.add(reader.read(row));
                    }
                    return rows;
                },
                arguments);
    }

    public long queryLong(String query, @Nullable Object... arguments) {
        return query(query, row -> row.getLong(1), arguments).getFirst();
    }

    public boolean hasRows(String query, @Nullable Object... arguments) {
        return !query(query, _ -> true, arguments).isEmpty();
    }

    /** Returns the entries in the order of the rows. */
    public <K, V> SequencedMap<K, V> queryMap(
            String query, RowReader<Map.Entry<K, V>> reader, @Nullable Object... arguments) {
        return toMap(query(query, reader, arguments));
    }

    /** Runs {@code query} once for each array of arguments, in few round trips. The rows are in no particular order. */
    public <T> List<T> queryUnion(String query, RowReader<T> reader, List<@Nullable Object[]> arguments) {
        List<T> rows = new ArrayList<>();
        for (List<@Nullable Object[]> batch : splitArguments(query, arguments, MAX_QUERIES_PER_UNION)) {
            String union = "(" + String.join(") UNION ALL (", Collections.nCopies(batch.size(), query)) + ")";
            rows.addAll(query(union, reader, flatten(batch)));
        }
        return rows;
    }

    /** Runs {@code insert} with a VALUES clause that has {@code rowSql} for each row, and returns the inserted count. */
    public long insertRows(String insert, String rowSql, List<@Nullable Object[]> rows, boolean skipExisting) {
        long insertedCount = 0;
        for (List<@Nullable Object[]> batch : splitArguments(rowSql, rows, dialect.getMaxRowsPerInsert())) {
            String statement = insert + " VALUES " + String.join(",", Collections.nCopies(batch.size(), rowSql));
            insertedCount += skipExisting
                    ? dialect.insertIfAbsent(this, statement, flatten(batch))
                    : update(statement, flatten(batch));
        }
        return insertedCount;
    }

    public <T> List<T> queryByKeys(String selectList, OutboxTable table, List<String> keys, RowReader<T> reader) {
        String query = "SELECT " + selectList + " FROM " + dialect.getRowsByKeySql(table);
        List<T> rows = new ArrayList<>();
        dialect.bindKeys(keys).forEach(arguments -> rows.addAll(query(query, reader, arguments)));
        return rows;
    }

    /** Runs a statement whose only parameters are those of the keys, and returns the number of changed rows. */
    public long updateByKeys(String statement, List<String> keys) {
        return dialect.bindKeys(keys).stream()
                .mapToLong(arguments -> update(statement, arguments))
                .sum();
    }

    public long deleteByKeys(OutboxTable table, List<String> keys) {
        return updateByKeys(dialect.getDeleteByKeySql(table), keys);
    }

    /** Deletes the rows {@code e} that match {@code condition}, and returns their count. */
    public long deleteWhere(OutboxTable table, String condition, @Nullable Object... arguments) {
        return deleteByKeys(table, findKeys(table, "WHERE " + condition, arguments));
    }

    /** As {@link #deleteWhere}, for an update. {@code assignments} must have no parameters. */
    public long updateWhere(OutboxTable table, String assignments, String condition, @Nullable Object... arguments) {
        return updateByKeys(
                dialect.getUpdateByKeySql(table, assignments), findKeys(table, "WHERE " + condition, arguments));
    }

    /** Deletes the rows that {@code clauses} select from {@code e}, except those that another transaction has locked. */
    public long deleteUnlocked(OutboxTable table, String clauses, @Nullable Object... arguments) {
        return deleteByKeys(table, findKeys(table, clauses + " FOR UPDATE SKIP LOCKED", arguments));
    }

    /** Deletes the oldest rows of a table that has the column {@code processed_at}, and returns their count. */
    public long purgeRows(OutboxTable table, Duration olderThan, int limit) {
        String clauses = "%s WHERE e.processed_at < %s ORDER BY e.processed_at LIMIT ?"
                .formatted(
                        dialect.getIndexHint("outbox_" + table.name().toLowerCase(Locale.ROOT) + "_age"),
                        dialect.getTimeAfterSql("?"));
        return deleteUnlocked(table, clauses, -1000 * olderThan.toMillis(), limit);
    }

    /** Runs {@code statement} on this connection when the transaction has ended, before it returns to the pool. */
    public void executeAfterTransaction(String statement) {
        TransactionSynchronizationManager.registerSynchronization(
                new SessionReset(withConnection(getConnection()), statement));
    }

    /** Returns whether {@link #executeAfterTransaction} has been called in this transaction. */
    public boolean isSessionResetPending() {
        return TransactionSynchronizationManager.getSynchronizations().stream()
                .anyMatch(SessionReset.class::isInstance);
    }

    /** Fails as a write would. A relay that only polls a stale read-only server would otherwise never notice a failover. */
    public static void verifyWritable(boolean isReadOnly) throws SQLException {
        if (isReadOnly) {
            throw new SQLException(
                    "The connection is to a read-only server, such as a standby. It will be replaced by a new connection.",
                    SqlExceptions.READ_ONLY_STATE);
        }
    }

    /** Reads a text column that is never null. */
    public String readText(ResultSet row, int column) throws SQLException {
        return requireNonNull(dialect.readText(row, column));
    }

    public static @Nullable Instant readInstant(ResultSet row, int column) throws SQLException {
        long micros = row.getLong(column);
        return row.wasNull() ? null : Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    }

    /** Reads microseconds. They are negative if the clock was set back, and the result is then zero, as for null. */
    public static Duration readAge(ResultSet row, int column) throws SQLException {
        return Duration.of(Math.max(0, row.getLong(column)), ChronoUnit.MICROS);
    }

    public static @Nullable Object[] toArguments(@Nullable Object... values) {
        return values;
    }

    /** Splits {@code items} into batches of at least one item that each fit into a statement. */
    public static <T> List<List<T>> splitIntoBatches(
            List<T> items, int maxItems, SizeLimit limit, ToLongFunction<T> size) {
        long maxBytes = Math.min(MAX_STATEMENT_BYTES, limit.bytes());
        List<List<T>> batches = new ArrayList<>();
        for (int from = 0, to; from < items.size(); from = to) {
            long bytes = size.applyAsLong(items.get(from));
            for (to = from + 1; to < items.size() && to - from < maxItems; to++) {
                bytes += size.applyAsLong(items.get(to));
                if (bytes > maxBytes) {
                    break;
                }
            }
            batches.add(items.subList(from, to));
        }
        return batches;
    }

    static <K, V> SequencedMap<K, V> toMap(List<Map.Entry<K, V>> entries) {
        SequencedMap<K, V> map = LinkedHashMap.newLinkedHashMap(entries.size());
        entries.forEach(entry -> map.put(entry.getKey(), entry.getValue()));
        return map;
    }

    private List<String> findKeys(OutboxTable table, String clauses, @Nullable Object[] arguments) {
        return query(
                "SELECT " + table.getKeySelectList() + " FROM " + table.getQualifiedName() + " e " + clauses,
                row -> table.readKey(row, 1),
                arguments);
    }

    private List<List<@Nullable Object[]>> splitArguments(
            String sql, List<@Nullable Object[]> arguments, int maxItems) {
        return splitIntoBatches(arguments, maxItems, dialect.getSizeLimit(), values -> {
            // An upper bound, with each qualified table name, and with 12 bytes for what a driver puts around a value.
            long bytes = 2L * sql.length();
            for (Object value : values) {
                bytes += 12
                        + (value instanceof byte[] array
                                ? array.length
                                : value instanceof String text ? 3L * text.length() : 0);
            }
            return bytes;
        });
    }

    private static @Nullable Object[] flatten(List<@Nullable Object[]> rows) {
        return rows.stream().flatMap(Arrays::stream).toArray();
    }

    private record SessionReset(SqlExecutor session, String statement) implements TransactionSynchronization {

        /** Runs while the network timeout still applies, and before an application's callback uses the session. */
        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }

        @Override
        public void afterCompletion(int status) {
            try {
                session.update(statement);
            } catch (RuntimeException e) {
                log.debug("Cannot restore the session of a broken connection", e);
            }
        }
    }

    public interface StatementCallback<T> {
        T execute(PreparedStatement statement) throws SQLException;
    }

    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }
}
