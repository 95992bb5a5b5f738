package io.outbox.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.trigger.TriggerRecordCodec;
import io.outbox.testservers.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIf;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

@DisabledIf("io.outbox.testservers.TestDatabases#isPostgreSql")
class MySqlCaptureTest {

    @AutoClose
    private final CaptureFixture fixture = new CaptureFixture(
            "CREATE TABLE item (id int AUTO_INCREMENT PRIMARY KEY, name varchar(20), note longtext)");

    @Test
    void staleTriggersAcceptWritesAndCauseSnapshot() {
        Capture capture = fixture.installCapture(fixture.createSettings("item"));

        fixture.execute(
                "ALTER TABLE item DROP note",
                "ALTER TABLE item RENAME COLUMN name TO title",
                "INSERT INTO item VALUES (1, 'a')");
        assertThat(capture.list().getFirst().problem()).contains("stale");
        fixture.startCapture("item");

        assertThat(capture.list().getFirst().problem()).isNull();
        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1}", "r {id:1} {id:1,title:a}");
    }

    @Test
    void changeIsRecordedOnceAtEveryStepOfReplacement() throws SQLException {
        Capture capture = fixture.installCapture(fixture.createSettings("item").operations(Set.of(Operation.INSERT)));
        int rows = 0;
        try (Connection connection = fixture.pool.getConnection()) {
            JdbcTemplate session = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
            // The second change brings back the first trigger's name.
            for (String change : List.of("ADD extra int", "DROP extra")) {
                session.execute("ALTER TABLE item " + change);
                for (String statement : CaptureFixture.splitStatements(capture.sql())) {
                    session.execute(statement);
                    rows += session.update("INSERT INTO item (name) VALUES ('a'), ('b')");
                }
            }
        }

        assertThat(fixture.listTriggers()).hasSize(1);
        assertThat(fixture.awaitEvents())
                .map(CaptureFixture.Event::key)
                .hasSize(rows)
                .doesNotHaveDuplicates();
    }

    @Test
    void aTableWithCascadesOrWithoutTransactionsIsRefused() {
        fixture.execute(
                "CREATE TABLE part (id int PRIMARY KEY, item int, CONSTRAINT owner FOREIGN KEY (item) REFERENCES item (id) ON DELETE CASCADE)",
                "CREATE TABLE heap (id int PRIMARY KEY) ENGINE = MyISAM");

        assertThatThrownBy(() -> fixture.installCapture(fixture.createSettings("part")))
                .hasMessageContainingAll("owner", "ON DELETE CASCADE", "Polling by hash");
        assertThatThrownBy(() -> fixture.installCapture(fixture.createSettings("heap")))
                .hasMessageContaining("MyISAM");
        assertThat(fixture.listTriggers()).isEmpty();
        assertThat(fixture.installCapture(fixture.createSettings("part").operations(Set.of(Operation.INSERT)))
                        .list())
                .hasSize(1);
    }

    @Test
    void aCascadeThatIsAddedLaterIsReported() {
        fixture.execute("CREATE TABLE part (id int PRIMARY KEY, item int)");
        Capture capture = fixture.installCapture(fixture.createSettings("part"));

        fixture.execute("ALTER TABLE part ADD FOREIGN KEY (item) REFERENCES item (id) ON DELETE SET NULL");

        assertThat(capture.list().getFirst().problem()).contains("ON DELETE SET NULL");
    }

    @Test
    void truncateDuringDowntimeIsDetected() {
        fixture.installCapture(fixture.createSettings("item"));
        fixture.execute("INSERT INTO item (id) VALUES (1), (2)", "TRUNCATE item", "INSERT INTO item (id) VALUES (3)");

        fixture.startCapture("item");

        assertThat(fixture.awaitEvents()).map(CaptureFixture.Event::op).containsExactly("c", "c", "c", "t", "r");
        assertThat(fixture.buildReplica()).containsOnlyKeys("{\"id\":3}");
    }

    @Test
    void missingProcessPrivilegeIsReported() {
        String user = "u" + fixture.database.name().substring(5, 25);
        fixture.execute(
                "CREATE USER " + user + " IDENTIFIED BY 'secret'", "GRANT ALL ON " + fixture.schema + ".* TO " + user);

        try (CaptureFixture limited = new CaptureFixture(new Database(fixture.database.url(), user, "secret"))) {
            assertThatThrownBy(() -> limited.installCapture(limited.createSettings("item")))
                    .hasMessageContainingAll("TRUNCATE", "PROCESS");
        }
    }

    @Test
    void aValueTooLargeForAPacketFailsNeitherTheWriteNorTheSnapshot() {
        String insert = "INSERT INTO item VALUES (%d, 'a', REPEAT('\"', @@max_allowed_packet * 0.6))";
        fixture.execute(insert.formatted(1));
        fixture.startCapture("item");

        fixture.execute(insert.formatted(2));

        assertThat(fixture.takeSummary())
                .containsExactly(
                        "r {id:1} {id:1,name:a,note:" + TriggerRecordCodec.UNAVAILABLE + "}",
                        "c {id:2} {id:2,name:a,note:" + TriggerRecordCodec.UNAVAILABLE + "}");
    }

    @Test
    void writerSessionAndEventAreIndependent() throws SQLException {
        fixture.execute("ALTER TABLE item ADD at timestamp NULL, AUTO_INCREMENT = 77");
        fixture.startCapture("item");

        try (Connection connection = fixture.database.dataSource().getConnection()) {
            JdbcTemplate session = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
            session.execute("SET time_zone = '-03:30', sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'");
            session.execute("INSERT INTO item (at) VALUES ('2020-01-01 00:00:00')");
            assertThat(session.queryForObject("SELECT LAST_INSERT_ID()", Integer.class))
                    .isEqualTo(77);
        }

        assertThat(fixture.takeSummary())
                .containsExactly("c {id:77} {id:77,name:null,note:null,at:2020-01-01T03:30:00Z}");
    }
}
