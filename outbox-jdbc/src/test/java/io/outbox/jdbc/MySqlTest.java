package io.outbox.jdbc;

import static io.outbox.OutboxAdmin.BROKER;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.outbox.OutboxEvent;
import io.outbox.Replay;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.spi.OutboxDiagnostics;
import io.outbox.jdbc.spi.OutboxDiagnostics.OpenTransaction;
import io.outbox.sink.Outcome;
import io.outbox.sink.SizeLimit;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Behaviour specific to MySQL and MariaDB. */
@OnMySql
class MySqlTest {

    private static final OutboxEvent EVENT = OutboxEvent.to("orders").key("k");

    private final Database database = TestDatabases.newDatabase();

    @Test
    void noStatementExceedsMaxAllowedPacket() {
        int maxPacketBytes = 64 << 10;
        database.execute("SET GLOBAL max_allowed_packet = " + maxPacketBytes);
        try (OutboxFixture fixture =
                new OutboxFixture(database, _ -> {}, builder -> builder.retention(Retention.FOREVER))) {
            // Both drivers escape a zero byte as two bytes.
            byte[] maxSizePayload = new byte[maxPacketBytes / 2 - 4096 - SizeLimit.EVENT_OVERHEAD - 1];
            int eventCount = 8000;
            fixture.sink.outcomeFunction = _ -> new Outcome.Refused("not yet");
            fixture.runInTransaction(() -> {
                IntStream.range(0, eventCount)
                        .forEach(i -> fixture.publisher.publish(
                                EVENT.key("k" + i % 1000).payload("small")));
                for (int i = 0; i < 3; i++) {
                    fixture.publisher.publish(EVENT.payload(maxSizePayload));
                    fixture.publisher.publish(EVENT.payload(maxSizePayload).deliverAt(Instant.EPOCH));
                }
                assertThatThrownBy(() -> fixture.publisher.publish(EVENT.payload(new byte[maxSizePayload.length + 1])))
                        .hasMessageContainingAll("too large", "max_allowed_packet");
                assertThat(fixture.outbox
                                .inbox()
                                .once(
                                        "c",
                                        List.of(OutboxFixture.generateNumbers(100)),
                                        "\0".repeat(1900)::concat,
                                        _ -> {}))
                        .hasSize(100);
            });
            assertThatThrownBy(() -> TestSqlDialect.publishEvent(
                            fixture.jdbc,
                            "'orders', 'k', repeat('x', " + (maxSizePayload.length + 1) + "), NULL, NULL"))
                    .hasMessageContaining("max_allowed_packet");
            fixture.outbox.startRelay();
            waitUntil(() -> assertThat(fixture.getBrokerBacklog().held()
                            + fixture.getBrokerBacklog().dead())
                    .isGreaterThanOrEqualTo(eventCount));
            fixture.sink.acceptAllRecords();
            waitUntil(() -> {
                fixture.admin.retryDead(BROKER);
                assertThat(fixture.countRows("io_outbox.outbox_history")).isEqualTo(eventCount + 6);
            });

            assertThat(fixture.admin.replay(Replay.into(BROKER), _ -> {})).isEqualTo(eventCount + 6);
            assertThat(fixture.drainQueue()).hasSize(2 * (eventCount + 6));
        } finally {
            database.execute("SET GLOBAL max_allowed_packet = DEFAULT");
        }
    }

    @Test
    void publishingPreservesLastInsertId() throws SQLException {
        try (OutboxFixture fixture = new OutboxFixture(database, _ -> {}, builder -> builder);
                Connection connection = fixture.beginTransaction()) {
            JdbcTemplate jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
            jdbc.execute("CREATE TABLE business (id serial) AUTO_INCREMENT = 4711");
            jdbc.update("INSERT INTO business () VALUES ()");
            fixture.publisher.publish(connection, EVENT);
            fixture.publisher.publish(connection, EVENT.deliverAt(Instant.EPOCH));
            TestSqlDialect.publishEvent(jdbc, "'orders', 'k', 'p', NULL, NULL");

            assertThat(jdbc.queryForObject("SELECT last_insert_id()", Long.class))
                    .isEqualTo(4711);
        }
    }

    @Test
    void applicationTransactionKeepsIsolationLevelOnConnectionUsedByRelay() {
        try (OutboxFixture fixture =
                new OutboxFixture(database, pool -> pool.setMaximumPoolSize(1), builder -> builder)) {
            SideEffectLog sideEffects = new SideEffectLog(fixture);
            fixture.commitEvents("k", "event");
            fixture.drainQueue();

            fixture.runInTransaction(() -> {
                assertThat(sideEffects.getEntries("other")).isEmpty();
                database.execute("INSERT INTO side_effect (source) VALUES ('other')");
                assertThat(sideEffects.getEntries("other")).isEmpty();
            });
        }
    }

    @Test
    void connectionWithoutDatabaseIsRejected() {
        Database urlWithoutDatabase =
                new Database(database.url().replace(database.name(), ""), database.user(), database.password());

        assertThatThrownBy(() -> Outbox.builder(urlWithoutDatabase.dataSource()).build())
                .hasMessageContainingAll("no database", "URL");
    }

    @Test
    void diagnosticsListMissingGrantsAndOpenTransactions() throws SQLException {
        try (OutboxFixture fixture = new OutboxFixture(database, _ -> {}, builder -> builder);
                DatabaseUser user = new DatabaseUser(database);
                Connection openTransaction = fixture.beginTransaction()) {
            user.grantPrivileges("SELECT ON outbox_info");
            OutboxDiagnostics diagnostics =
                    Outbox.builder(user.getDatabase().dataSource()).diagnostics();
            assertThat(diagnostics.findMissingGrants())
                    .hasSize(12)
                    .anyMatch(grant -> grant.startsWith("GRANT DELETE, INSERT, UPDATE ON"));

            diagnostics.findMissingGrants().forEach(database::execute);
            database.execute(diagnostics.findMissingMigrationGrant().orElseThrow());
            database.execute(diagnostics.findMissingMonitoringGrant().orElseThrow());
            fixture.publisher.publish(openTransaction, EVENT);

            assertThat(diagnostics.findMissingGrants()).isEmpty();
            assertThat(diagnostics.findMissingMigrationGrant()).isEmpty();
            // InnoDB refreshes innodb_trx only if it has not been read for 100 ms.
            await().pollInterval(Duration.ofMillis(200))
                    .atMost(OutboxFixture.TIMEOUT)
                    .untilAsserted(() -> assertThat(diagnostics.findTransactionsOlderThan(Duration.ZERO))
                            .filteredOn(transaction -> transaction.description().contains("root")
                                    && transaction.description().contains(database.name()))
                            .extracting(OpenTransaction::age)
                            .singleElement()
                            .matches(age -> age.toMinutes() < 5));
        }
    }
}
