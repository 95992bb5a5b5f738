package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.OutboxTable;
import io.outbox.jdbc.internal.store.SqlDialect;
import io.outbox.jdbc.internal.store.SqlExecutor;
import io.outbox.jdbc.spi.TransactionRunner;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Adds pipelines, and changes rows directly: PostgreSQL never waits for a row that does not match the condition. */
final class PostgreSqlExecutor extends SqlExecutor {

    private static final List<String> PLANNER_SETTINGS = List.of(
            "plan_cache_mode=force_generic_plan",
            "enable_seqscan=off",
            "enable_bitmapscan=off",
            "enable_sort=off",
            "enable_hashjoin=off",
            "enable_mergejoin=off",
            "max_parallel_workers_per_gather=0",
            "jit=off");

    /** Forces generic plans with index scans: a queue goes from empty to millions of rows, so its statistics are stale. */
    static final String SET_RELAY_PLANNER = "SELECT " + formatPlannerSettings("set_config('%1$s', '%2$s', true)");

    /** Restores the settings that {@link #BEGIN} saved. */
    static final String SET_APPLICATION_PLANNER = """
            SELECT count(set_config(name, value, true))
            FROM unnest(ARRAY[%s], string_to_array(current_setting('outbox.planner'), ' ')) s (name, value)
            """.formatted(formatPlannerSettings("'%1$s'"));

    /**
     * Starts each pipelined transaction. Every setting is local to the transaction, as PgBouncer requires. The timeouts
     * release the lanes of a client that is suspended or disconnected.
     */
    static final String BEGIN = """
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
            %s, set_config('idle_in_transaction_session_timeout', t.millis, true), set_config('tcp_user_timeout', t.millis, true)
            FROM (SELECT ?::bigint::text, set_config('outbox.planner', concat_ws(' ', %s), true) OFFSET 0) t (millis);
            """.formatted(SET_RELAY_PLANNER, formatPlannerSettings("current_setting('%1$s')"));

    PostgreSqlExecutor(SqlDialect dialect, TransactionRunner transactions) {
        super(dialect, transactions);
    }

    @Override
    public long deleteWhere(OutboxTable table, String condition, @Nullable Object... arguments) {
        return update("DELETE FROM " + table.getQualifiedName() + " e WHERE " + condition, arguments);
    }

    @Override
    public long updateWhere(OutboxTable table, String assignments, String condition, @Nullable Object... arguments) {
        return update(
                "UPDATE " + table.getQualifiedName() + " e SET " + assignments + " WHERE " + condition, arguments);
    }

    @Override
    public long deleteUnlocked(OutboxTable table, String clauses, @Nullable Object... arguments) {
        String delete = "DELETE FROM %1$s WHERE ctid = ANY (ARRAY(SELECT ctid FROM %1$s e %2$s FOR UPDATE SKIP LOCKED))"
                .formatted(table.getQualifiedName(), clauses);
        return executePipeline(SET_RELAY_PLANNER + ";" + delete, PipelineResults::nextCount, arguments);
    }

    /** Sends several statements in one round trip. Each has its own snapshot. The result of the first is skipped. */
    <T> T executePipeline(String statements, PipelineResultExtractor<T> extractor, @Nullable Object... arguments) {
        return execute(
                statements,
                statement -> {
                    statement.execute();
                    return extractor.extract(new PipelineResults(statement));
                },
                arguments);
    }

    static int[] toIntArray(List<Integer> values) {
        return values.stream().mapToInt(Integer::intValue).toArray();
    }

    static long[] toLongArray(List<Long> values) {
        return values.stream().mapToLong(Long::longValue).toArray();
    }

    /** Returns one value of each row, as an array that the driver binds in binary. */
    static <T> Object[] toArray(List<T> rows, IntFunction<Object[]> arrayFactory, Function<T, @Nullable Object> value) {
        Object[] column = arrayFactory.apply(rows.size());
        Arrays.setAll(column, index -> value.apply(rows.get(index)));
        return column;
    }

    private static String formatPlannerSettings(String format) {
        return PLANNER_SETTINGS.stream()
                .map(setting -> format.formatted((Object[]) setting.split("=")))
                .collect(Collectors.joining(", "));
    }

    interface PipelineResultExtractor<T> {
        T extract(PipelineResults results) throws SQLException;
    }

    /** The results of a pipeline, in order. */
    record PipelineResults(Statement statement) {

        /** Skips the remaining result of {@link #BEGIN}. */
        PipelineResults skipBegin() throws SQLException {
            statement.getMoreResults();
            return this;
        }

        ResultSet nextRows() throws SQLException {
            statement.getMoreResults();
            return statement.getResultSet();
        }

        ResultSet nextRow() throws SQLException {
            ResultSet rows = nextRows();
            rows.next();
            return rows;
        }

        /** Returns the number of rows that a statement changed, or the number that it selected. */
        long nextCount() throws SQLException {
            ResultSet row = nextRows();
            return row != null && row.next() ? row.getLong(1) : statement.getUpdateCount();
        }
    }
}
