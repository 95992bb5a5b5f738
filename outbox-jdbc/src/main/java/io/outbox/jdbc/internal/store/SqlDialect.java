package io.outbox.jdbc.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.sink.SizeLimit;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The SQL expressions and type mappings in which databases differ. The shared statements name the schema
 * {@code io_outbox}, and put the columns {@code "key"} and {@code "partition"} in double quotes.
 */
public interface SqlDialect {

    /** Returns the schema that holds the tables, as the catalog spells it. */
    String getSchemaName();

    /** Replaces {@code io_outbox} in {@code sql} with the configured schema. */
    String qualifySchema(String sql);

    /** Adapts the schema name and the quotes of a shared statement. */
    default String translateStatement(String statement, boolean onApplicationConnection) {
        return qualifySchema(statement);
    }

    /**
     * Sets READ COMMITTED for the transaction that has just begun, and restores the session when that ends. It may be
     * called again in the same transaction.
     *
     * @param idleTimeout after which the database releases the transaction's locks, or {@code null} if it takes none
     */
    void setUpSession(SqlExecutor sql, @Nullable Duration idleTimeout);

    String getCurrentTimeSql();

    /** Times are transferred as microseconds since 1970, so that no time zone applies to them. */
    String toEpochMicrosSql(String timestamp);

    String fromEpochMicrosSql(String micros);

    default String getTimeAfterSql(String delayMicros) {
        return fromEpochMicrosSql(toEpochMicrosSql(getCurrentTimeSql()) + " + " + delayMicros);
    }

    default String getAgeMicrosSql(String timestamp) {
        return toEpochMicrosSql(getCurrentTimeSql()) + " - " + toEpochMicrosSql(timestamp);
    }

    /** Returns the expression for {@code key_digest} of the event with the alias {@code e}. */
    String getKeyDigestSql();

    /** Returns the expression for {@code arrival} of the first event of the held key with this alias. */
    default String getHeadArrivalSql(String alias) {
        return alias + ".from_arrival";
    }

    /** Returns the clause after a table's alias that forces an index. The statistics of a queue are always stale. */
    default String getIndexHint(String index) {
        return "";
    }

    /** Replaces index hints, for the rest of the transaction, in a database that has none. */
    default void preferIndexScans(SqlExecutor sql) {}

    /** Runs an INSERT that skips existing primary keys, and returns the number of inserted rows. */
    int insertIfAbsent(SqlExecutor sql, String insert, @Nullable Object... arguments);

    default int getMaxRowsPerInsert() {
        return 1000;
    }

    /** Returns the size of the largest event, which is also about that of the largest statement. */
    default SizeLimit getSizeLimit() {
        return SizeLimit.LARGEST;
    }

    /**
     * Returns what follows FROM to select rows, as {@code e}, by primary key. It ends in a WHERE clause. Like the two
     * statements below, it must access no other row, whatever the statistics say.
     */
    default String getRowsByKeySql(OutboxTable table) {
        return table.getQualifiedName() + " e WHERE " + table.getKeyCondition();
    }

    default String getDeleteByKeySql(OutboxTable table) {
        return "DELETE FROM " + getRowsByKeySql(table);
    }

    default String getUpdateByKeySql(OutboxTable table, String assignments) {
        return "UPDATE " + table.getQualifiedName() + " e SET " + assignments + " WHERE " + table.getKeyCondition();
    }

    /** Returns the arguments for each execution of one of the three statements above. */
    default List<@Nullable Object[]> bindKeys(List<String> keys) {
        return keys.stream().map(OutboxTable::parseKey).toList();
    }

    /** By default, text is stored as UTF-8 in binary columns, which no collation or connection setting affects. */
    default Object bindText(String text) {
        return text.getBytes(UTF_8);
    }

    default @Nullable String readText(ResultSet row, int column) throws SQLException {
        byte[] bytes = row.getBytes(column);
        return bytes == null ? null : new String(bytes, UTF_8);
    }
}
