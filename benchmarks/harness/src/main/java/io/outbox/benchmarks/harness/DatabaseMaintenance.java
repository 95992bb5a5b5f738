package io.outbox.benchmarks.harness;

import java.nio.file.Path;
import org.springframework.jdbc.core.JdbcTemplate;

/** Puts a database in the same state for every system's round. */
interface DatabaseMaintenance {

    /** Updates the planner statistics, which the server would otherwise do at an arbitrary time. */
    void analyzeTables();

    /** Flushes dirty pages, and resets the statement statistics. */
    void checkpoint();

    /** Writes the statements with the highest total execution time since the checkpoint to {@code file}. */
    void saveStatements(Path file);

    /** Purges deleted rows now, so that the server does not purge them during another system's round. */
    void purgeDeadRows();

    record PostgreSqlMaintenance(JdbcTemplate sql) implements DatabaseMaintenance {

        public PostgreSqlMaintenance {
            sql.execute("CREATE EXTENSION pg_stat_statements");
        }

        @Override
        public void analyzeTables() {
            sql.execute("ANALYZE");
        }

        @Override
        public void checkpoint() {
            sql.execute("CHECKPOINT");
            sql.execute("SELECT pg_stat_statements_reset()");
        }

        @Override
        public void saveStatements(Path file) {
            StatementStatistics.save(sql, file);
        }

        @Override
        public void purgeDeadRows() {
            sql.execute("VACUUM");
        }
    }
}
