package io.outbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.outbox.OutboxAdmin;
import io.outbox.jdbc.settings.Retention;
import io.outbox.testservers.Database;
import io.outbox.testservers.PgBouncer;
import io.outbox.testservers.PostgresServer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

@OnPostgreSql
class PgBouncerTest {

    /** Excludes application_name, which the driver sets, and plpgsql.*, which exist only after PL/pgSQL has run. */
    private static final String SESSION_SETTINGS_QUERY = """
            SELECT string_agg(name || '=' || setting, ',' ORDER BY name) FROM pg_settings
            WHERE name <> 'application_name' AND name NOT LIKE 'plpgsql.%'
            """;

    @Test
    void migrationDeliveryAndRetryInTransactionModePreserveSessionSettings() {
        assumeTrue(PgBouncer.isInstalled() || System.getenv("CI") != null, "Install pgbouncer to run this test");
        try (PostgresServer server = PostgresServer.start();
                PgBouncer bouncer = PgBouncer.start(server)) {
            Database database = bouncer.route(server.newDatabase());
            String initialSettings =
                    new JdbcTemplate(database.dataSource()).queryForObject(SESSION_SETTINGS_QUERY, String.class);
            OutboxFixture.runConcurrently(
                    3, instance -> Outbox.builder(database.dataSource()).build());

            try (OutboxFixture fixture =
                    new OutboxFixture(database, pool -> {}, builder -> builder.retention(Retention.FOREVER))) {
                fixture.sink.rejectBadPayloads();
                fixture.outbox.startRelay();
                fixture.createInstance(builder -> builder).startRelay();
                fixture.commitEvents("stopped", "bad", "behind");
                OutboxFixture.runConcurrently(
                        4,
                        writer -> Stream.of(OutboxFixture.generateNumbers(50))
                                .forEach(number -> fixture.commitEvents("key" + writer, number)));
                fixture.commitEvents("long", OutboxFixture.generateNumbers(100));
                OutboxFixture.waitUntil(
                        () -> assertThat(fixture.getBrokerBacklog().dead()).isOne());
                fixture.sink.acceptAllRecords();
                fixture.admin.retryDead(OutboxAdmin.BROKER);

                assertThat(fixture.drainQueue()).hasSize(302);
                assertThat(fixture.sink.getPayloads("key3")).containsExactly(OutboxFixture.generateNumbers(50));
                assertThat(fixture.sink.getPayloads("stopped")).containsExactly("bad", "behind");
                assertThat(Stream.generate(() -> fixture.jdbc.queryForObject(SESSION_SETTINGS_QUERY, String.class))
                                .limit(20))
                        .containsOnly(initialSettings);
            }
        }
    }
}
