package io.outbox.jdbc;

import io.outbox.testservers.TestDatabases;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.UUID;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;

/** Database-specific SQL for tests. */
public final class TestSqlDialect {

    private TestSqlDialect() {}

    public static <T> T selectByDatabase(T postgreSql, T mySql) {
        return TestDatabases.isPostgreSql() ? postgreSql : mySql;
    }

    public static <T> T selectByDatabase(T postgreSql, T mySql, T h2) {
        return TestDatabases.isH2() ? h2 : selectByDatabase(postgreSql, mySql);
    }

    /** Calls the SQL routine with a topic, a key, a payload, a type and headers. */
    public static UUID publishEvent(JdbcTemplate jdbc, String arguments) {
        return jdbc.execute((ConnectionCallback<UUID>) (Connection connection) -> {
            try (Statement statement = connection.createStatement()) {
                if (!TestDatabases.isPostgreSql()) {
                    statement.execute("CALL outbox_publish(" + arguments + ", @id)");
                }
                ResultSet id = statement.executeQuery(
                        selectByDatabase("SELECT io_outbox.outbox_publish(" + arguments + ")", "SELECT @id"));
                id.next();
                return UUID.fromString(id.getString(1));
            }
        });
    }

    static void killOtherSessions(JdbcTemplate unpooled) {
        unpooled.queryForList(
                        selectByDatabase(
                                "SELECT format('SELECT pg_terminate_backend(%s)', pid) FROM pg_stat_activity"
                                        + " WHERE datname = current_database() AND pid <> pg_backend_pid()",
                                "SELECT concat('KILL ', id) FROM information_schema.processlist"
                                        + " WHERE db = database() AND id <> connection_id()"),
                        String.class)
                .forEach(killStatement -> {
                    try {
                        unpooled.execute(killStatement);
                    } catch (RuntimeException e) {
                        if (!String.valueOf(e.getMessage()).contains("Unknown thread id")) {
                            throw e;
                        }
                    }
                });
    }
}
