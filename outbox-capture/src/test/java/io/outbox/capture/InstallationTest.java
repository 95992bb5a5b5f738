package io.outbox.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.OutboxException;
import io.outbox.capture.source.CaptureStatus;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.testservers.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

class InstallationTest {

    @AutoClose
    private final CaptureFixture fixture =
            new CaptureFixture("CREATE TABLE item (id int PRIMARY KEY)", "CREATE TABLE item_log (id int PRIMARY KEY)");

    @Test
    void patternMatchesNewTablesExceptExcludedAndOutboxTables() {
        TriggerSettings.Builder settings = TriggerSettings.builder(fixture.postgres ? "*.*" : fixture.qualifyName("*"))
                .excludeTables(List.of("*_log"))
                .checkInterval(CaptureFixture.SHORT_INTERVAL);
        Capture capture = fixture.startCapture(settings);

        fixture.execute(
                "CREATE TABLE later (id int PRIMARY KEY)",
                "INSERT INTO later VALUES (1)",
                "INSERT INTO item_log VALUES (2)");

        CaptureFixture.waitUntil(() -> assertThat(fixture.getReceivedEvents()).isNotEmpty());
        assertThat(capture.list())
                .map(CaptureStatus::name)
                .containsExactly(fixture.qualifyName("item"), fixture.qualifyName("later"));
        assertThat(fixture.buildReplica()).containsOnlyKeys("{\"id\":1}");
    }

    @Test
    void misspelledNameIsRejectedWithSuggestion() {
        for (String misspelled : List.of("item", fixture.qualifyName("ITEM"), fixture.qualifyName("\"item\""))) {
            assertThatThrownBy(() -> fixture.installCapture(TriggerSettings.builder(misspelled)))
                    .isInstanceOf(OutboxException.class)
                    .hasMessageContaining("without quotes")
                    .hasMessageEndingWith(".item");
        }
        assertThatThrownBy(() -> fixture.installCapture(
                        fixture.createSettings("item").excludeColumns(List.of(fixture.qualifyName("item.pasword")))))
                .hasMessageContainingAll("exclude-columns", "pasword");
        assertThatThrownBy(() ->
                        fixture.installCapture(fixture.createSettings("item").excludeColumns(List.of("*.id"))))
                .hasMessageContaining("primary key");
        assertThat(fixture.listTriggers()).isEmpty();
    }

    @Test
    void instancesThatStartTogetherOrAgainInstallOnce() {
        List<Capture> captures = Stream.generate(() ->
                        fixture.createCapture(fixture.createSettings("item").snapshot(false)))
                .limit(3)
                .toList();
        captures.stream()
                .map(capture -> CompletableFuture.runAsync(capture::start, Thread.ofPlatform()::start))
                .toList()
                .forEach(CompletableFuture::join);
        List<String> installed = fixture.listTriggers();

        fixture.startCapture("item");
        fixture.execute("INSERT INTO item VALUES (1)");

        assertThat(fixture.listTriggers()).isEqualTo(installed);
        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1}");
    }

    @Test
    void installationRetriesLockWithoutBlockingWriters() throws SQLException {
        try (Connection holder = fixture.beginTransaction("INSERT INTO item VALUES (1)")) {
            assertThatThrownBy(() -> fixture.installCapture(
                            fixture.createSettings("item").installTimeout(Duration.ZERO)))
                    .hasMessageContainingAll(fixture.qualifyName("item"), "outbox.capture.install-timeout");

            Capture capture = fixture.createCapture(fixture.createSettings("item"));
            CompletableFuture<Void> starting = CompletableFuture.runAsync(capture::start, Thread.ofPlatform()::start);
            String pendingQuery = fixture.postgres
                    ? "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'item'::regclass"
                    : "SELECT 1 FROM information_schema.processlist WHERE db = database() AND state LIKE '%metadata lock'";
            CaptureFixture.waitUntil(
                    () -> assertThat(fixture.jdbc.queryForList(pendingQuery)).isNotEmpty());
            fixture.execute("INSERT INTO item VALUES (2)");
            assertThat(starting).isNotDone();
            holder.commit();
            starting.join();
        }

        assertThat(fixture.buildReplica()).hasSize(2);
    }

    @Test
    void generatedScriptInstallsTriggers() {
        TriggerSettings.Builder settings = fixture.createSettings("item").install(false);
        assertThatThrownBy(() -> fixture.installCapture(settings))
                .hasMessageContainingAll("outbox.capture.install is false", "TRIGGER");
        assertThat(fixture.listTriggers()).isEmpty();

        fixture.executeScript(fixture.createCapture(settings).sql());

        assertThat(fixture.startCapture(settings).sql()).isEmpty();
        fixture.execute("INSERT INTO item VALUES (1)");
        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1}");
    }

    @Test
    @EnabledIf("io.outbox.testservers.TestDatabases#isPostgreSql")
    void functionsExistOnlyAfterCaptureHasStarted() {
        String query = "SELECT proname FROM pg_proc WHERE prosecdef AND pronamespace = 'io_outbox'::regnamespace";
        fixture.installCapture(TriggerSettings.builder());
        assertThat(fixture.jdbc.queryForList(query, String.class)).isEmpty();

        fixture.startCapture("item");
        assertThat(fixture.jdbc.queryForList(query, String.class)).contains("outbox_enqueue_change");
    }

    @Test
    @EnabledIf("io.outbox.testservers.TestDatabases#isPostgreSql")
    void migrationIsPrintedAndNotRunIfMigrateIsFalse() {
        Outbox.builder(fixture.pool)
                .schema(new SchemaSettings("other", true))
                .build()
                .close();
        try (Outbox outbox = Outbox.builder(fixture.pool)
                .schema(new SchemaSettings("other", false))
                .build()) {
            Capture.Builder builder = Capture.builder(outbox).triggers(TriggerSettings.of("public.item"));
            assertThatThrownBy(builder.build()::start)
                    .hasMessageContainingAll("outbox.schema.migrate", "io/outbox/capture/postgresql/");

            fixture.executeScript(builder.build().sql());
            builder.build().start();
            fixture.execute("INSERT INTO item VALUES (1)");

            assertThat(builder.build().sql()).isEmpty();
            assertThat(fixture.jdbc.queryForList("SELECT 1 FROM other.outbox_event"))
                    .hasSize(1);
        }
    }

    @Test
    void removalSendsRecordedChangesAndDeletesState() {
        Capture capture = fixture.installCapture(fixture.createSettings("item"));
        fixture.execute("INSERT INTO item VALUES (1)");

        assertThat(capture.remove(fixture.qualifyName("item"))).isTrue();
        fixture.execute("INSERT INTO item VALUES (2)");

        assertThat(fixture.listTriggers()).isEmpty();
        fixture.startCapture(TriggerSettings.builder().checkInterval(CaptureFixture.SHORT_INTERVAL));
        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1}");
        CaptureFixture.waitUntil(() -> assertThat(capture.list()).isEmpty());
        assertThat(capture.remove(fixture.qualifyName("item"))).isFalse();
    }

    @Test
    void replacedTableIsReportedAndCapturedAgain() {
        Capture capture = fixture.installCapture(fixture.createSettings("item"));
        fixture.execute("ALTER TABLE item RENAME TO retired");
        assertThat(capture.list().getFirst().problem()).contains("dropped or renamed");
        fixture.execute("CREATE TABLE item (id int PRIMARY KEY)", "INSERT INTO item VALUES (1)");
        assertThat(capture.list().getFirst().problem()).contains("missing");

        fixture.startCapture("item");
        fixture.execute("INSERT INTO retired VALUES (2)");

        assertThat(fixture.buildReplica()).containsOnlyKeys("{\"id\":1}");
        assertThat(capture.list().getFirst().problem()).isNull();
    }

    @Test
    void writerNeedsPrivilegesOnlyOnItsTable() {
        String user = "w" + fixture.database.name().substring(5, 25);
        fixture.execute(
                fixture.postgres
                        ? "CREATE USER " + user + " PASSWORD 'secret'"
                        : "CREATE USER " + user + " IDENTIFIED BY 'secret'",
                "GRANT INSERT ON item TO " + user);
        fixture.startCapture("item");
        Database writer = new Database(fixture.database.url(), user, "secret");

        writer.execute("INSERT INTO item VALUES (1)");

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1}");
        String queue = fixture.createOutbox().captureContext().qualifySchema("SELECT 1 FROM io_outbox.outbox_event");
        assertThatThrownBy(() -> writer.execute(queue)).hasStackTraceContaining("denied");
    }
}
