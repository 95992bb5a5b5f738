package io.outbox.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class PostgresServerTest {
    @Test
    void runsVersion18OnLoopbackAndKeepsCommitsAfterCrash() throws SQLException {
        try (var server = PostgresServer.start()) {
            Database database = server.newDatabase();
            assertThat(queryString(database, "SHOW server_version")).startsWith("18.");
            assertThat(queryString(database, "SHOW listen_addresses")).isEqualTo("127.0.0.1");
            assertThat(queryString(database, "SHOW fsync")).isEqualTo("on");
            assertThat(queryString(database, "SHOW synchronous_commit")).isEqualTo("on");
            database.execute("CREATE TABLE logged AS SELECT 1; CREATE UNLOGGED TABLE volatile AS SELECT 1");

            server.restart();
            assertThat(queryString(database, "SELECT count(*) FROM volatile")).isEqualTo("1");

            server.crash();
            assertThatThrownBy(() -> queryString(database, "SELECT 1")).isInstanceOf(SQLException.class);
            server.restart();
            assertThat(queryString(database, "SELECT count(*) FROM logged")).isEqualTo("1");
            assertThat(queryString(database, "SELECT count(*) FROM volatile"))
                    .as("emptied by recovery")
                    .isEqualTo("0");
        }
    }

    @Test
    void standbyReplicatesAndAcceptsWritesAfterPromotion() throws SQLException {
        try (var primary = PostgresServer.start();
                var standby = primary.startStandby(true)) {
            Database database = primary.newDatabase();
            Database replica = standby.getReplica(database);
            database.execute("CREATE TABLE replicated AS SELECT 1 AS n");
            standby.awaitReplay(primary);
            assertThat(queryString(database, "SELECT sync_state FROM pg_stat_replication"))
                    .isEqualTo("sync");
            assertThatThrownBy(() -> replica.execute("DELETE FROM replicated")).hasMessageContaining("read-only");

            database.execute("INSERT INTO replicated VALUES (2)");
            primary.crash();
            standby.promote();
            replica.execute("INSERT INTO replicated VALUES (4)");

            try (var secondStandby = standby.startStandby(false)) {
                secondStandby.awaitReplay(standby);
                assertThat(queryString(secondStandby.getReplica(database), "SELECT sum(n) FROM replicated"))
                        .isEqualTo("7");
            }
        }
    }

    @Test
    void createsDatabasesOnServerOfJdbcUrl() throws SQLException {
        assumeTrue(TestDatabases.isPostgreSql());
        Database first = TestDatabases.newDatabase();
        String separator = first.url().contains("?") ? "&" : "?";
        Database second = TestDatabases.useExistingServer(
                        first.url() + separator + "user=" + first.user() + "&password=" + first.password())
                .get();

        assertThat(second.url()).doesNotContain("user=", "password=");
        assertThat(queryString(second, "SELECT current_database()"))
                .isNotEqualTo(queryString(first, "SELECT current_database()"));
    }

    private static String queryString(Database database, String sql) throws SQLException {
        try (Connection connection = database.dataSource().getConnection();
                ResultSet rows = connection.createStatement().executeQuery(sql)) {
            rows.next();
            return rows.getString(1);
        }
    }
}
