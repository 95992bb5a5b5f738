package io.outbox.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** If a fix is SQL, the test executes it as printed and asserts that the finding is resolved. */
class DoctorTest {

    @AutoClose
    final ServerFixture fixture = new ServerFixture();

    final String topic = "orders-" + UUID.randomUUID();

    @Test
    void aHealthyOutboxPassesEveryCheck() {
        KafkaCluster.shared().createTopic(topic, 1);
        fixture.install().publish(topic, "1", "just published");

        assertThat(fixture.executeCommand("doctor").getOutput())
                .contains("Kafka has " + topic, "belongs to shop", "No problems.")
                .doesNotContain("warning", "skipped");
    }

    @Test
    void aDatabaseAndABrokerThatAreDownAreBothReported() throws Exception {
        try (Socket nonListeningSocket = new Socket()) {
            nonListeningSocket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            String address = "127.0.0.1:" + nonListeningSocket.getLocalPort();
            fixture.settings.put(
                    "spring.datasource.url", fixture.database.url().replaceFirst("//[^/]+", "//" + address));
            fixture.settings.put("spring.kafka.bootstrap-servers", address);

            assertThat(fixture.executeCommand("doctor").assertExitCode(1).out())
                    .containsPattern("problem +database +Cannot connect")
                    .containsPattern("problem +broker +No Kafka broker accepts connections at " + address)
                    .containsPattern("skipped +schema")
                    .contains("2 problems.");
        }
    }

    @Test
    void missingPrivilegesAreReportedWithGrantStatements() {
        connectAsNewUser();
        fixture.install();

        executeFix(requireFinding("rights", "problem"));

        requireFinding("rights", "ok");
        requireFinding("schema", "ok");
        fixture.settings.put("outbox.name", "shop");
        fixture.settings.put("outbox.schema.migrate", "false");
        KafkaCluster.shared().createTopic(topic, 1);
        fixture.publish(topic, "1", "relayed with those privileges");
        try (var _ = fixture.startServer()) {
            ServerFixture.awaitCondition()
                    .until(() ->
                            fixture.outbox.diagnostics().getDeliveryCounts().containsKey("broker"));
        }
    }

    @Test
    void missingDdlPrivilegeIsReportedWithGrantStatement() {
        connectAsNewUser();

        executeFix(requireFinding("schema", "problem"));

        requireFinding("schema", "warning");
        fixture.startServer().close();
        requireFinding("schema", "ok");
    }

    @Test
    void theScriptFromSqlInstallsTheSchema() {
        fixture.settings.put("outbox.schema.migrate", "false");
        assertThat(requireFinding("schema", "problem").at("/fix").asString()).contains("\"sql\"");

        fixture.runScript(fixture.executeCommand("sql").getOutput());

        requireFinding("schema", "ok");
    }

    @Test
    void aSchemaThatIsTooNewIsAProblem() {
        fixture.install();
        fixture.jdbc.update(fixture.outbox
                .captureContext()
                .qualifySchema("UPDATE io_outbox.outbox_info SET version = 99, usable_from = 99"));

        assertThat(requireFinding("schema", "problem").at("/fix").asString()).contains("version 99", "Upgrade");
    }

    @Test
    void aMissingTopicIsReportedAndNotCreated() throws Exception {
        fixture.install().publish(topic, "1", "queued");

        assertThat(fixture.executeCommand("doctor", "--topic", topic + "-too")
                        .assertExitCode(1)
                        .out())
                .contains("Kafka has no topic " + topic + ",", "Kafka has no topic " + topic + "-too,");
        assertThat(KafkaCluster.shared().admin().listTopics().names().get()).doesNotContain(topic);
    }

    @Test
    void longTransactionIsReportedWithTerminationStatement() throws Exception {
        fixture.install();
        fixture.jdbc.execute("CREATE TABLE notes (id integer)");
        try (Connection idleConnection = fixture.database.dataSource().getConnection()) {
            idleConnection.setAutoCommit(false);
            idleConnection.createStatement().execute("INSERT INTO notes VALUES (1)");
            requireFinding("transactions", "ok");

            executeFix(requireFinding("transactions", "warning", "--older-than=0s"));

            ServerFixture.awaitCondition().until(() -> !idleConnection.isValid(5));
        }
    }

    @Test
    void anOldEventMeansAbandonedOnlyIfNothingIsDelivered() {
        KafkaCluster.shared().createTopic(topic, 1);
        fixture.install(builder -> builder.subscribe(topic, "mail")).publish(topic, "1", "delivered");
        fixture.outbox.startRelay();
        ServerFixture.awaitCondition()
                .until(() -> fixture.outbox.diagnostics().getDeliveryCounts().containsKey("broker"));
        fixture.outbox.stopRelay();
        fixture.publish(topic, "1", "queued");
        fixture.jdbc.update(fixture.outbox
                .captureContext()
                .qualifySchema("UPDATE io_outbox.outbox_event SET published_at = '2020-01-01'"));

        JsonNode abandoned = requireFinding("subscriptions", "problem");

        assertThat(abandoned.at("/message").asString()).contains("mail", "never served");
        assertThat(abandoned.at("/fix").asString()).contains("remove subscription");
    }

    @Test
    void deadEventsAreAProblemAndAPauseIsAWarning() {
        fixture.install().publish(topic, "1", "bad");
        fixture.relayUntilDead(1);
        fixture.outbox.admin().pause("broker");

        assertThat(fixture.executeCommand("doctor").assertExitCode(1).out())
                .containsPattern("problem +events +broker has 1 dead event")
                .containsPattern("warning +subscriptions +broker is paused")
                .contains("Kafka has no topic " + topic);
    }

    @Test
    void readOnlyDatabaseIsAProblem() {
        fixture.install();
        fixture.settings.put(
                "spring.datasource.hikari.connection-init-sql",
                TestDatabases.isPostgreSql()
                        ? "SET default_transaction_read_only = on"
                        : "SET SESSION TRANSACTION READ ONLY");

        assertThat(requireFinding("schema", "problem").at("/message").asString())
                .containsPattern("(?i)rejects writes.*read.only");
    }

    @Test
    void unservedSubscriptionWithoutEventsIsAWarning() {
        fixture.install(builder -> builder.subscribe(topic, "mail"));

        assertThat(requireFinding("subscriptions", "warning").at("/message").asString())
                .contains("No running instance serves mail");
    }

    private void connectAsNewUser() {
        String user = "u" + UUID.randomUUID().toString().substring(0, 8);
        if (TestDatabases.isPostgreSql()) {
            fixture.database.execute("CREATE USER " + user + " PASSWORD 'secret'");
        } else {
            fixture.database.execute("CREATE USER " + user + " IDENTIFIED BY 'secret'");
            // The minimum privilege required to connect to a database.
            fixture.database.execute("GRANT SELECT ON " + fixture.database.name() + ".* TO " + user);
        }
        fixture.settings.put("spring.datasource.username", user);
        fixture.settings.put("spring.datasource.password", "secret");
    }

    private void executeFix(JsonNode finding) {
        List<String> statements = finding.at("/fix")
                .asString()
                .lines()
                .filter(line -> line.endsWith(";"))
                .toList();
        assertThat(statements).isNotEmpty();
        statements.forEach(fixture.database::execute);
    }

    /** The check's only finding, which must have this level. */
    private JsonNode requireFinding(String check, String level, String... options) {
        List<String> arguments = new ArrayList<>(List.of("doctor", "--json"));
        arguments.addAll(List.of(options));
        JsonNode findings = fixture.executeCommand(arguments.toArray(String[]::new))
                .parseJson()
                .at("/findings");
        List<JsonNode> matching = findings.valueStream()
                .filter(finding -> finding.at("/check").asString().equals(check))
                .toList();
        assertThat(matching)
                .as(findings.toPrettyString())
                .extracting(finding -> finding.at("/level").asString())
                .containsExactly(level);
        return matching.getFirst();
    }
}
