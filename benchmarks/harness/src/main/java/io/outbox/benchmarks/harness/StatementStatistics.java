package io.outbox.benchmarks.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.springframework.jdbc.core.JdbcTemplate;

/** The {@code pg_stat_statements} of one system's database, excluding the harness's queries of that view. */
final class StatementStatistics {
    private static final String FROM_CLAUSE = """
             FROM pg_stat_statements
            WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND query NOT LIKE '%pg_stat_statements%'
            """;

    private StatementStatistics() {}

    static long count(JdbcTemplate sql) {
        return Objects.requireNonNull(sql.queryForObject("SELECT coalesce(sum(calls), 0)" + FROM_CLAUSE, Long.class));
    }

    static void save(JdbcTemplate sql, Path file) {
        List<String> lines = sql.query(
                "SELECT total_exec_time, calls, rows, shared_blks_hit + shared_blks_read, query" + FROM_CLAUSE
                        + "ORDER BY 1 DESC LIMIT 20",
                (row, _) -> "%,.0f ms, %,d calls, %,d rows, %,d blocks%n%s%n"
                        .formatted(row.getDouble(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getString(5)));
        try {
            Files.write(file, lines);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
