package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** H2 in each compatibility mode. The other tests also run on H2, with {@code -Doutbox.test.database=h2}. */
class H2Test {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                ";MODE=PostgreSQL",
                ";MODE=PostgreSQL;DATABASE_TO_LOWER=TRUE",
                ";MODE=MySQL;DATABASE_TO_LOWER=TRUE",
                ";MODE=MariaDB;IGNORECASE=TRUE"
            })
    void eventsArePublishedHeldRetriedAndDelivered(String settings) {
        try (OutboxFixture fixture = new OutboxFixture(
                TestDatabases.newH2Database(settings), _ -> {}, builder -> builder.retention(Retention.FOREVER))) {
            List<String> received = new CopyOnWriteArrayList<>();
            fixture.outbox.listen(Listener.of("orders", "group", String.class, received::add));
            fixture.sink.rejectBadPayloads();
            fixture.commitEvents("k", "first", "bad", "last");
            fixture.outbox.startRelay();
            waitUntil(
                    () -> assertThat(fixture.admin.estimatedBacklog().getFirst().dead())
                            .isOne());

            fixture.sink.acceptAllRecords();
            fixture.admin.retryDead(OutboxAdmin.BROKER);

            assertThat(fixture.drainQueue()).containsExactly("first", "bad", "last");
            waitUntil(() -> assertThat(received).containsExactly("first", "bad", "last"));
            assertThat(fixture.jdbc.queryForObject("SELECT count(*) FROM io_outbox.outbox_history", Long.class))
                    .isEqualTo(3);
        }
    }

    @Test
    void concurrentInstancesMigrateOnce() {
        Database database = TestDatabases.newH2Database("");

        OutboxFixture.runConcurrently(
                4,
                _ -> assertThat(Outbox.builder(database.dataSource())
                                .build()
                                .admin()
                                .backlog())
                        .hasSize(1));
    }

    @Test
    void eventsInFileDatabaseSurviveRestart(@TempDir Path directory) {
        Database database = new Database("jdbc:h2:" + directory.resolve("shop"), "sa", "");
        try (OutboxFixture fixture = new OutboxFixture(database, _ -> {}, builder -> builder)) {
            fixture.commitEvents("k", "before");
        }

        try (OutboxFixture fixture = new OutboxFixture(database, _ -> {}, builder -> builder)) {
            fixture.commitEvents("k", "after");
            assertThat(fixture.drainQueue()).containsExactly("before", "after");
        }
    }

    @Test
    void plainScriptCreatesTheConfiguredSchemaAndCanBeRepeated() {
        Database database = TestDatabases.newH2Database("");
        OutboxBuilder builder = Outbox.builder(database.dataSource()).schema(new SchemaSettings("order", false));
        assertThatThrownBy(builder::build).hasMessageContainingAll("no outbox tables", "h2/V2__outbox.sql");

        String script =
                String.join("\n", DatabaseType.H2.readScripts("order", 0).values());
        database.execute(script + script);

        assertThat(builder.build().admin().backlog()).hasSize(1);
    }
}
