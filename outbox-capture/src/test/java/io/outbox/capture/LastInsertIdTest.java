package io.outbox.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.OutboxEvent;
import io.outbox.capture.router.RouterSettings;
import io.outbox.jdbc.Outbox;
import io.outbox.testservers.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Enqueuing an event must not change the id that a session reads after its own insert. */
class LastInsertIdTest {

    @AutoClose
    private final CaptureFixture fixture = new CaptureFixture();

    @BeforeEach
    void createTable() {
        String columns = ", aggregatetype varchar(9) DEFAULT 'order', aggregateid varchar(9), payload text)";
        fixture.execute(
                fixture.postgres
                        ? "CREATE TABLE parent (id int GENERATED ALWAYS AS IDENTITY (START 77) PRIMARY KEY" + columns
                        : "CREATE TABLE parent (id int AUTO_INCREMENT PRIMARY KEY" + columns + " AUTO_INCREMENT = 77");
    }

    @Test
    void captureTriggerPreservesIt() throws SQLException {
        fixture.installCapture(fixture.createSettings("parent"));

        try (Connection connection =
                fixture.beginTransaction("INSERT INTO parent (payload) VALUES ('a'), ('b')", "DELETE FROM parent")) {
            assertThat(readLastInsertId(connection)).isEqualTo(fixture.postgres ? 78 : 77);
        }
    }

    @Test
    void routerTriggerPreservesIt() throws SQLException {
        String connector = """
                connector.class=io.debezium.connector.postgresql.PostgresConnector
                topic.prefix=shop
                table.include.list=%s.parent
                transforms=outbox
                transforms.outbox.type=io.debezium.transforms.outbox.EventRouter
                key.converter=org.apache.kafka.connect.storage.StringConverter
                value.converter=org.apache.kafka.connect.storage.StringConverter
                """.formatted(fixture.schema);
        RouterSettings router = new RouterSettings(new ByteArrayResource(connector.getBytes(UTF_8)), null);
        Capture.builder(fixture.createOutbox()).router(router).build().start();

        try (Connection connection = fixture.beginTransaction("INSERT INTO parent (payload) VALUES ('a')")) {
            assertThat(readLastInsertId(connection)).isEqualTo(77);
        }
    }

    @Test
    void publishPreservesIt() throws SQLException {
        Outbox outbox = fixture.createOutbox();
        String sqlPublish = fixture.postgres
                ? "SELECT io_outbox.outbox_publish('t', 'k', 'p'::text)"
                : "CALL outbox_publish('t', 'k', 'p', NULL, NULL, @id)";

        try (Connection connection =
                fixture.beginTransaction("INSERT INTO parent (payload) VALUES ('a')", sqlPublish)) {
            assertThat(readLastInsertId(connection)).isEqualTo(77);

            outbox.publisher().publish(connection, OutboxEvent.to("t").key("k").payload("p"));
            assertThat(readLastInsertId(connection)).isEqualTo(77);

            outbox.publisher()
                    .publish(
                            connection,
                            OutboxEvent.to("t")
                                    .payload("p")
                                    .deliverAt(Instant.now().plusSeconds(60)));
            assertThat(readLastInsertId(connection)).isEqualTo(77);
        }
    }

    /** The owner of the trigger function has no privilege on the writer's sequence, and the writer none on the outbox. */
    @Test
    @EnabledIf("io.outbox.testservers.TestDatabases#isPostgreSql")
    void lastvalIsPreservedForUnprivilegedRoles() throws SQLException {
        String suffix = fixture.database.name().substring(5, 25);
        fixture.execute("""
                CREATE USER owner_@ PASSWORD 'secret'; CREATE ROLE writer_@;
                GRANT CREATE ON DATABASE %s TO owner_@; ALTER TABLE parent OWNER TO owner_@;
                CREATE SEQUENCE number START 500; GRANT USAGE ON number TO writer_@;
                CREATE TABLE child (id bigint PRIMARY KEY); ALTER TABLE child OWNER TO owner_@; GRANT INSERT ON child TO writer_@
                """.formatted(fixture.database.name()).replace("@", suffix));
        try (CaptureFixture owner =
                new CaptureFixture(new Database(fixture.database.url(), "owner_" + suffix, "secret"))) {
            owner.installCapture(owner.createSettings("child"));
        }

        try (Connection connection = fixture.beginTransaction(
                "SET LOCAL ROLE writer_" + suffix,
                "INSERT INTO child VALUES (1)",
                "INSERT INTO child VALUES (nextval('number'))")) {
            assertThat(readLastInsertId(connection)).isEqualTo(500);
        }
    }

    private long readLastInsertId(Connection connection) {
        return new JdbcTemplate(new SingleConnectionDataSource(connection, true))
                .queryForObject(fixture.postgres ? "SELECT lastval()" : "SELECT LAST_INSERT_ID()", Long.class);
    }
}
