package io.outbox.benchmarks.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.springframework.jdbc.core.JdbcTemplate;

record MySqlMaintenance(JdbcTemplate sql) implements DatabaseMaintenance {

    @Override
    public void analyzeTables() {
        sql.execute("ANALYZE TABLE " + listTables());
    }

    /** An export writes the tables' dirty pages. */
    @Override
    public void checkpoint() {
        sql.execute("FLUSH TABLES " + listTables() + " FOR EXPORT");
        sql.execute("UNLOCK TABLES");
        sql.execute("TRUNCATE performance_schema.events_statements_summary_by_digest");
    }

    @Override
    public void saveStatements(Path file) {
        List<String> lines = sql.query(
                """
                SELECT sum_timer_wait / 1e9, count_star, sum_rows_examined, digest_text
                FROM performance_schema.events_statements_summary_by_digest
                WHERE schema_name = database() ORDER BY 1 DESC LIMIT 20
                """,
                (row, _) -> "%,.0f ms, %,d calls, %,d rows%n%s%n"
                        .formatted(row.getDouble(1), row.getLong(2), row.getLong(3), row.getString(4)));
        try {
            Files.write(file, lines);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void purgeDeadRows() {
        Instant deadline = Instant.now().plusSeconds(5);
        while (isPurging() && Instant.now().isBefore(deadline)) {
            LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
        }
        sql.execute("RESET BINARY LOGS AND GTIDS");
    }

    private boolean isPurging() {
        return !sql.queryForMap("SHOW ENGINE INNODB STATUS").toString().contains("running but idle");
    }

    private String listTables() {
        return String.join(", ", sql.queryForList("SHOW TABLES", String.class));
    }
}
