package io.outbox.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code run} captures from its settings alone, and the other commands need none of them. */
class CaptureTest {

    @AutoClose
    final ServerFixture fixture = new ServerFixture();

    final String prefix = "p" + UUID.randomUUID().toString().substring(0, 8);
    final String table = (TestDatabases.isPostgreSql() ? "public" : fixture.database.name()) + ".notes";

    @BeforeEach
    void createTable() {
        fixture.jdbc.execute("CREATE TABLE notes (id integer PRIMARY KEY, note varchar(20))");
    }

    @Test
    void tableIsCapturedResnapshottedAndRemoved() {
        String topic = prefix + "." + table;
        KafkaCluster.shared().createTopic(topic, 1);
        fixture.jdbc.update("INSERT INTO notes VALUES (1, 'first')");

        try (var _ =
                fixture.startServer(Map.of("outbox.capture.tables", table, "outbox.capture.topic-prefix", prefix))) {
            assertThat(awaitRecordValues(topic, 1).getLast()).contains("first", "\"op\":\"r\"");
            fixture.jdbc.update("UPDATE notes SET note = 'second'");
            assertThat(awaitRecordValues(topic, 2).getLast()).contains("second", "\"op\":\"u\"");
            fixture.executeCommand("snapshot", table).assertExitCode(0);
            assertThat(awaitRecordValues(topic, 3).getLast()).contains("second", "\"op\":\"r\"");
        }
        assertThat(fixture.executeCommand("status").getOutput()).containsPattern(table + " +trigger");
        assertThat(fixture.executeCommand("doctor").getOutput()).contains("No capture is stale");

        fixture.executeCommand("remove", "capture", table).assertExitCode(0);

        assertThat(listTriggers()).isEmpty();
        assertThat(fixture.executeCommand("snapshot", table).assertExitCode(1).err())
                .contains("No trigger captures");
    }

    @Test
    void doctorFindsAMissingTriggerAndSqlPrintsIt() {
        fixture.startServer(Map.of("outbox.capture.tables", table)).close();
        fixture.jdbc.execute(
                "DROP TRIGGER " + listTriggers().getFirst() + (TestDatabases.isPostgreSql() ? " ON notes" : ""));

        assertThat(fixture.executeCommand("doctor").assertExitCode(1).out())
                .containsPattern("problem +captures +The capture of " + table);
        fixture.runScript(fixture.executeCommand("sql", "--triggers", "--outbox.capture.tables=" + table)
                .getOutput());

        assertThat(fixture.executeCommand("doctor").getOutput()).contains("No capture is stale");
    }

    @Test
    void aConnectorIsReplacedAndAViewIsPolledByOneServer(@TempDir Path directory) throws IOException {
        String schema = table.replace(".notes", "");
        String polled = prefix + "." + schema + ".all_notes";
        KafkaCluster.shared().createTopic(polled, 1);
        KafkaCluster.shared().createTopic("outbox.event." + prefix, 1);
        fixture.jdbc.execute("CREATE VIEW all_notes AS SELECT * FROM notes");
        fixture.jdbc.execute(
                "CREATE TABLE outgoing (id varchar(36) PRIMARY KEY, aggregatetype varchar(20), aggregateid varchar(20), payload text)");
        Path connector = Files.writeString(directory.resolve("connector.properties"), """
                connector.class=io.debezium.connector.%s
                topic.prefix=shop
                table.include.list=%s.outgoing
                key.converter=org.apache.kafka.connect.storage.StringConverter
                value.converter=org.apache.kafka.connect.storage.StringConverter
                transforms=outbox
                transforms.outbox.type=io.debezium.transforms.outbox.EventRouter
                """.formatted(
                TestDatabases.isPostgreSql() ? "postgresql.PostgresConnector" : "mysql.MySqlConnector", schema));

        try (var _ = fixture.startServer(Map.of(
                "outbox.router.connector",
                connector.toString(),
                "outbox.capture.topic-prefix",
                prefix,
                "outbox.capture.poll.notes.table",
                schema + ".all_notes",
                "outbox.capture.poll.notes.method",
                "hash",
                "outbox.capture.poll.notes.key",
                "id"))) {
            fixture.jdbc.update("INSERT INTO outgoing VALUES ('1', ?, '42', 'routed')", prefix);
            fixture.jdbc.update("INSERT INTO notes VALUES (1, 'polled')");

            assertThat(awaitRecordValues("outbox.event." + prefix, 1)).containsExactly("routed");
            assertThat(awaitRecordValues(polled, 1).getFirst()).contains("polled");
        }
        assertThat(fixture.executeCommand("status").getOutput())
                .containsPattern("outgoing +router")
                .containsPattern("notes +poll");
        fixture.executeCommand("doctor").assertExitCode(0);
        fixture.executeCommand("remove", "capture", "notes").assertExitCode(0);
        fixture.executeCommand("remove", "capture", schema + ".outgoing").assertExitCode(0);
        assertThat(fixture.executeCommand("status").getOutput()).doesNotContain("CAPTURE");
    }

    private List<String> listTriggers() {
        return fixture.jdbc.queryForList(
                "SELECT trigger_name FROM information_schema.triggers WHERE concat(event_object_schema, '.', event_object_table) = ?",
                String.class,
                table);
    }

    private static List<String> awaitRecordValues(String topic, int count) {
        return ServerFixture.awaitCondition()
                .until(() -> KafkaCluster.shared().readAll(topic), records -> records.size() == count)
                .stream()
                .map(record -> new String(record.value(), UTF_8))
                .toList();
    }
}
