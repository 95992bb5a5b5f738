package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.Backlog;
import io.outbox.jdbc.internal.store.JdbcBacklogStore;
import io.outbox.jdbc.internal.store.SqlExecutor;
import java.util.List;

final class PostgreSqlBacklogStore extends JdbcBacklogStore {

    private static final int SAMPLED_PAGES = 2000;

    private final SqlExecutor sql;

    PostgreSqlBacklogStore(SqlExecutor sql) {
        super(sql, "next_try IS NULL");
        this.sql = sql;
    }

    /** Lanes share pages, so an index scan, which stale statistics suggest, would read each page once for each lane. */
    @Override
    public List<Backlog> countBacklog() {
        sql.hasRows("""
                SELECT set_config('enable_indexscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
                       set_config('enable_sort', 'off', true)
                """);
        return super.countBacklog();
    }

    /** Samples the table's pages. The fixed seed selects the same ones each time, so they stay cached and the count is stable. */
    @Override
    protected RowCount sampleRows(RowSource source, int subscription) {
        String fraction =
                "least(1, %s * current_setting('block_size')::float8 / greatest(1, pg_relation_size('io_outbox.%s')))"
                        .formatted(SAMPLED_PAGES, source.table());
        String query = """
                SELECT count(*) / %1$s, %2$s FROM io_outbox.%3$s TABLESAMPLE SYSTEM (100 * %1$s) REPEATABLE (0)
                WHERE subscription = ? AND %4$s
                """.formatted(
                        fraction,
                        sql.dialect.getAgeMicrosSql("min(" + source.timeColumn() + ")"),
                        source.table(),
                        source.condition());
        return sql.query(query, row -> RowCount.read(row, 1), subscription).getFirst();
    }
}
