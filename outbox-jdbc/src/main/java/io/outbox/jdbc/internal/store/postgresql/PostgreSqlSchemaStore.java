package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.JdbcSchemaStore;
import io.outbox.jdbc.internal.store.SqlExecutor;
import java.util.List;
import java.util.Set;

final class PostgreSqlSchemaStore extends JdbcSchemaStore {

    PostgreSqlSchemaStore(SqlExecutor sql) {
        super(sql);
    }

    /** Flyway changes the search path. */
    @Override
    public void runExclusively(Runnable migration) {
        String searchPath = sql.query(
                        "SELECT current_setting('search_path'), pg_advisory_xact_lock(hashtext('outbox io_outbox'))",
                        row -> row.getString(1))
                .getFirst();
        migration.run();
        sql.hasRows("SELECT set_config('search_path', ?, false)", searchPath);
    }

    @Override
    protected String getColumnsSql() {
        return """
                SELECT c.relname, a.attname
                FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid JOIN pg_attribute a ON a.attrelid = c.oid
                WHERE n.nspname = ? AND c.relname LIKE 'outbox%' AND a.attnum > 0
                """;
    }

    @Override
    public List<String> findMissingRoutines(Set<String> routines) {
        List<String> existing = sql.query(
                "SELECT proname FROM pg_proc WHERE pronamespace = to_regnamespace('io_outbox') AND proname LIKE 'outbox%'",
                row -> row.getString(1));
        return routines.stream().filter(routine -> !existing.contains(routine)).toList();
    }
}
