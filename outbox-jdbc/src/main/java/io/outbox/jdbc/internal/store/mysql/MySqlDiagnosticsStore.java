package io.outbox.jdbc.internal.store.mysql;

import io.outbox.jdbc.internal.store.JdbcDiagnosticsStore;
import io.outbox.jdbc.internal.store.SqlExecutor;
import io.outbox.jdbc.spi.OutboxDiagnostics.OpenTransaction;
import io.outbox.jdbc.spi.SqlExceptions;
import java.nio.CharBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;

/** Finds privileges by preparing statements, because the catalog omits those that are granted through roles. */
final class MySqlDiagnosticsStore extends JdbcDiagnosticsStore {

    /** On the database, a table, a column, and the server. */
    private static final Set<Integer> ACCESS_DENIED = Set.of(1044, 1142, 1143, 1227);

    /** The catalog hides a table on which the user has no privilege. */
    private static final Map<String, List<String>> TABLES_BY_PROBED_COLUMN = Map.of(
            "singleton", List.of("info", "lock"),
            "id", List.of("subscription", "event", "held", "history", "delayed", "inbox", "instance"),
            "subscription", List.of("lane", "held_key", "tally"));

    private static final Map<String, String> STATEMENTS = new TreeMap<>(Map.of(
            "SELECT", "SELECT * FROM %s",
            "INSERT", "INSERT INTO %s (%s) VALUES (0)",
            "UPDATE", "UPDATE %s SET %s = 0",
            "DELETE", "DELETE FROM %s"));

    /** InnoDB gives the start in the time zone of the server's host. */
    private static final String TRANSACTIONS = """
            SELECT * FROM (
                SELECT t.trx_mysql_thread_id, concat_ws(', ', p.user, p.host, p.db),
                       timestampdiff(SECOND, t.trx_started, convert_tz(utc_timestamp(6), '+00:00', 'SYSTEM')) AS seconds
                FROM information_schema.innodb_trx t JOIN information_schema.processlist p ON p.id = t.trx_mysql_thread_id
                WHERE p.id <> connection_id()) t
            WHERE seconds >= ? ORDER BY seconds DESC
            """;

    MySqlDiagnosticsStore(SqlExecutor sql) {
        super(sql);
    }

    @Override
    public List<String> findMissingGrants() {
        if (sql.query("SHOW TABLES", row -> row.getString(1)).isEmpty()) {
            return List.of();
        }
        return TABLES_BY_PROBED_COLUMN.entrySet().stream()
                .flatMap(tables -> tables.getValue().stream()
                        .flatMap(table -> findMissingGrant("io_outbox.outbox_" + table, tables.getKey())))
                .sorted()
                .toList();
    }

    @Override
    public Optional<String> findMissingMigrationGrant() {
        return isDenied(() -> prepareStatement("CREATE TABLE io_outbox.outbox_probe (id integer)"))
                        || isDenied(
                                () -> prepareStatement("ALTER TABLE io_outbox.outbox_info ADD outbox_probe integer"))
                ? Optional.of(formatGrant(
                        "CREATE, ALTER, INDEX, CREATE ROUTINE, ALTER ROUTINE, SELECT, INSERT, UPDATE, DELETE",
                        "io_outbox.*"))
                : Optional.empty();
    }

    @Override
    public Optional<String> findMissingMonitoringGrant() {
        return isDenied(() -> sql.queryLong("SELECT count(*) FROM information_schema.innodb_trx"))
                ? Optional.of(formatGrant("PROCESS", "*.*"))
                : Optional.empty();
    }

    @Override
    public List<OpenTransaction> findTransactionsOlderThan(Duration age) {
        return findMissingMonitoringGrant().isPresent()
                ? List.of()
                : sql.query(
                        TRANSACTIONS,
                        row -> new OpenTransaction(
                                "The transaction of session " + row.getLong(1) + " (" + row.getString(2) + ")",
                                Duration.ofSeconds(row.getLong(3)),
                                "KILL " + row.getLong(1) + ";"),
                        age.toSeconds());
    }

    private Stream<String> findMissingGrant(String table, String column) {
        String privileges = STATEMENTS.entrySet().stream()
                .filter(statement ->
                        isDenied(() -> prepareStatement(statement.getValue().formatted(table, column))))
                .map(Map.Entry::getKey)
                .collect(Collectors.joining(", "));
        return privileges.isEmpty() ? Stream.empty() : Stream.of(formatGrant(privileges, table));
    }

    private String formatGrant(String privileges, String object) {
        String account =
                sql.query("SELECT current_user()", row -> row.getString(1)).getFirst();
        int at = account.lastIndexOf('@');
        return "GRANT %s ON %s TO '%s'@'%s';"
                .formatted(
                        privileges,
                        sql.dialect.qualifySchema(object),
                        account.substring(0, at).replace("'", "''"),
                        account.substring(at + 1));
    }

    private void prepareStatement(String statement) {
        sql.update("SET @outbox_probe = ?", CharBuffer.wrap(sql.dialect.qualifySchema(statement)));
        sql.update("PREPARE outbox_probe FROM @outbox_probe");
        sql.update("DEALLOCATE PREPARE outbox_probe");
    }

    /** Any other failure of a statement comes after the privilege check, such as that for a missing table. */
    private static boolean isDenied(Runnable statement) {
        try {
            statement.run();
            return false;
        } catch (RuntimeException e) {
            if (NestedExceptionUtils.getMostSpecificCause(e) instanceof SQLException failure
                    && String.valueOf(failure.getSQLState()).startsWith("42")) {
                return ACCESS_DENIED.contains(failure.getErrorCode());
            }
            // A read-only server reveals nothing about privileges, and has a check of its own.
            if (SqlExceptions.isReadOnly(e)) {
                return false;
            }
            throw e;
        }
    }
}
