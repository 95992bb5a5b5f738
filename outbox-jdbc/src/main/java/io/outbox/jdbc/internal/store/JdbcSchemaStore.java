package io.outbox.jdbc.internal.store;

import java.nio.CharBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The statements that install and verify the schema. */
public abstract class JdbcSchemaStore {

    protected final SqlExecutor sql;

    protected JdbcSchemaStore(SqlExecutor sql) {
        this.sql = sql;
    }

    /** Runs {@code migration} while no other process does, and then restores the session. */
    public abstract void runExclusively(Runnable migration);

    /** Returns a query for the name of each of the schema's tables that starts with "outbox", with each of its columns. */
    protected abstract String getColumnsSql();

    /** Returns whether a table that {@link #readColumnsByTable} omits is missing, and not just hidden from the user. */
    public boolean isTableMissing(String table) {
        return true;
    }

    /** Returns those of {@code routines} that are known to be missing. */
    public List<String> findMissingRoutines(Set<String> routines) {
        return List.of();
    }

    /** Returns all names in lower case. */
    public Map<String, Set<String>> readColumnsByTable() {
        return sql
                .query(
                        getColumnsSql(),
                        row -> Map.entry(
                                row.getString(1).toLowerCase(Locale.ROOT),
                                row.getString(2).toLowerCase(Locale.ROOT)),
                        CharBuffer.wrap(getName()))
                .stream()
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toSet())));
    }

    /** Returns the schema that holds the tables, as the catalog spells it. */
    public String getName() {
        return sql.dialect.getSchemaName();
    }

    /** Returns version 0 if the schema has not been installed. */
    public SchemaInfo readInfo() {
        List<SchemaInfo> rows =
                readColumnsByTable().getOrDefault("outbox_info", Set.of()).contains("usable_from")
                        ? sql.query(
                                "SELECT version, usable_from, name, max_event_bytes FROM io_outbox.outbox_info",
                                row -> new SchemaInfo(
                                        row.getInt(1), row.getInt(2), sql.dialect.readText(row, 3), row.getInt(4)))
                        : List.of();
        return rows.isEmpty() ? new SchemaInfo(0, 0, null, 0) : rows.getFirst();
    }

    public void setOutboxNameIfAbsent(String name) {
        sql.update("UPDATE io_outbox.outbox_info SET name = ? WHERE singleton = true AND name IS NULL", name);
    }

    public void setMaxEventBytes(int bytes) {
        sql.update("UPDATE io_outbox.outbox_info SET max_event_bytes = ? WHERE singleton = true", bytes);
    }

    /** The row of {@code outbox_info}. */
    public record SchemaInfo(
            int version, int minCompatibleVersion, @Nullable String outboxName, int maxEventBytes) {}
}
