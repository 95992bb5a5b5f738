package io.outbox.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Backlog;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.io.IOException;
import java.sql.Connection;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

@OnServer
class SchemaTest {

    private static final SchemaSettings MIGRATION_DISABLED = new SchemaSettings("io_outbox", false);
    private static final String SCRIPT_LOCATION =
            "io/outbox/jdbc/" + TestSqlDialect.selectByDatabase("postgresql/", "mysql/");
    private static final String V1 = SCRIPT_LOCATION + "V1__outbox.sql";
    private static final String V2 = SCRIPT_LOCATION + "V2__outbox.sql";
    private static final String SESSION_SETTINGS_QUERY = TestSqlDialect.selectByDatabase(
            "SHOW search_path",
            "SELECT database(), @@sql_mode, @@wait_timeout, @@net_read_timeout, @@net_write_timeout");

    private final Database database = TestDatabases.newDatabase();
    private final JdbcTemplate owner = new JdbcTemplate(database.dataSource());
    private final String schema = TestSqlDialect.selectByDatabase("io_outbox", database.name());

    @Test
    void concurrentlyStartingInstancesMigrateOnce() {
        OutboxFixture.runConcurrently(6, thread -> createBuilder().build());

        assertThat(owner.queryForList(
                        "SELECT version FROM " + schema + ".outbox_migration WHERE type = 'SQL'", String.class))
                .containsExactly("1", "2");
        assertThat(owner.queryForList(
                        "SELECT DISTINCT table_schema FROM information_schema.tables WHERE table_schema IN (?, 'public', 'io_outbox')",
                        String.class,
                        database.name()))
                .containsExactly(schema);
    }

    @Test
    void migratesOnSingleConnectionAndPreservesSessionSettings() {
        try (OutboxFixture fixture =
                new OutboxFixture(database, pool -> pool.setMaximumPoolSize(1), builder -> builder)) {
            fixture.commitEvents("k", "event");
            assertThat(fixture.drainQueue()).containsExactly("event");
            assertThat(fixture.jdbc.queryForMap(SESSION_SETTINGS_QUERY))
                    .isEqualTo(owner.queryForMap(SESSION_SETTINGS_QUERY));
        }
    }

    @Test
    void twoServicesCanShareDatabaseButNotSchema() {
        owner.execute("CREATE TABLE business (id int)");
        String applicationSchema = TestSqlDialect.selectByDatabase("public", database.name());
        String billingSchema = "Billing-" + database.name();
        try (OutboxFixture shop = new OutboxFixture(
                        database,
                        pool -> {},
                        builder -> builder.name("shop").schema(new SchemaSettings(applicationSchema, true)));
                OutboxFixture billing = new OutboxFixture(
                        database,
                        pool -> {},
                        builder -> builder.name("billing").schema(new SchemaSettings(billingSchema, true)))) {
            shop.commitEvents("k", "shop's");
            owner.execute(billing.qualifySchema(TestSqlDialect.selectByDatabase(
                    "SELECT io_outbox.outbox_publish('orders', 'k', 'billing''s')",
                    "CALL io_outbox.outbox_publish('orders', 'k', 'billing''s', NULL, NULL, @id)")));

            assertThat(shop.drainQueue()).containsExactly("shop's");
            assertThat(billing.drainQueue()).containsExactly("billing's");
            assertThatThrownBy(() -> createBuilder()
                            .name("billing")
                            .schema(new SchemaSettings(applicationSchema, true))
                            .build())
                    .hasMessageContainingAll("\"shop\"", "\"billing\"", "outbox.schema.name");
        }
    }

    @Test
    void userWithoutDdlPrivilegesCanUseSchemaCreatedBySqlScript() throws IOException {
        try (DatabaseUser user = new DatabaseUser(database)) {
            Database restrictedDatabase = user.getDatabase();
            user.grantPrivileges(TestSqlDialect.selectByDatabase(
                    "CONNECT ON DATABASE " + database.name(), "SELECT, INSERT, UPDATE, DELETE ON " + schema + ".*"));
            assertThatThrownBy(() ->
                            Outbox.builder(restrictedDatabase.dataSource()).build())
                    .hasMessageContainingAll("denied", "outbox.schema.migrate=false", "V1__outbox.sql");

            runScripts(V1, V2);
            if (TestDatabases.isPostgreSql()) {
                user.grantPrivileges(
                        "USAGE ON SCHEMA io_outbox",
                        "SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA io_outbox",
                        "SELECT, USAGE ON ALL SEQUENCES IN SCHEMA io_outbox");
            }
            try (OutboxFixture fixture = new OutboxFixture(
                    restrictedDatabase,
                    pool -> {},
                    builder -> builder.schema(MIGRATION_DISABLED).retention(Retention.FOREVER))) {
                fixture.sink.rejectBadPayloads();
                UUID rejectedId = fixture.commitEvents("k", "bad", "good").getFirst();
                fixture.outbox.startRelay();
                OutboxFixture.waitUntil(
                        () -> assertThat(fixture.getBrokerBacklog().dead()).isOne());
                fixture.admin.discard(OutboxAdmin.BROKER, rejectedId.toString());
                assertThat(fixture.drainQueue()).containsExactly("good");
            }
        }
    }

    @Test
    @OnMySql
    void partiallyAppliedMigrationIsRetried() {
        try (DatabaseUser user = new DatabaseUser(database)) {
            user.grantPrivileges("CREATE, INDEX, SELECT, INSERT, UPDATE, DELETE ON " + schema + ".*");
            OutboxBuilder builder = Outbox.builder(user.getDatabase().dataSource());
            assertThatThrownBy(builder::build).hasMessageContainingAll("Cannot migrate", "denied");

            user.grantPrivileges("CREATE ROUTINE, ALTER ROUTINE ON " + schema + ".*");
            assertThatThrownBy(builder::build).hasMessageContainingAll("Cannot migrate", "ALTER", "denied");
            user.grantPrivileges("ALTER ON " + schema + ".*");
            assertThat(builder.build().admin().backlog()).hasSize(1);
        }
    }

    @Test
    void sqlRoutineRequiresOnlyDocumentedPrivileges() {
        OutboxAdmin admin = createBuilder().subscribe("orders", "group").build().admin();
        try (DatabaseUser user = new DatabaseUser(database)) {
            user.grantPrivileges(
                    "SELECT ON " + schema + ".outbox_info",
                    "SELECT ON " + schema + ".outbox_subscription",
                    "INSERT ON " + schema + ".outbox_event",
                    TestSqlDialect.selectByDatabase("USAGE ON SCHEMA io_outbox", "EXECUTE ON PROCEDURE outbox_publish"),
                    TestSqlDialect.selectByDatabase(
                            "USAGE ON io_outbox.outbox_position", "EXECUTE ON PROCEDURE outbox_publish_bytes"));
            TestSqlDialect.publishEvent(
                    new JdbcTemplate(user.getDatabase().dataSource()), "'orders', '42', '{}', 'Placed', NULL");
        }

        assertThat(admin.backlog()).extracting(Backlog::queued).containsExactly(1L, 1L);
    }

    @Test
    void missingSchemaFailsStartupAndNamesSettingAndScript() {
        assertThatThrownBy(() -> createBuilder().schema(MIGRATION_DISABLED).build())
                .hasMessageContainingAll("no outbox tables", "outbox.schema.migrate=true", V1, V2);
    }

    @Test
    void version1IsRefusedWithOnlyTheUpgradeScript() throws IOException {
        runScripts(V1);

        assertThatThrownBy(() -> createBuilder().schema(MIGRATION_DISABLED).build())
                .hasMessageContainingAll("has version 1", V2, "sql --from-version 1")
                .hasMessageNotContaining(V1);
    }

    @Test
    void subscriptionsThatVersion1InsertsBeforeOrAfterTheUpgradeGetTheirKind() throws IOException {
        String insert = "INSERT INTO " + schema + ".outbox_subscription (id, name) VALUES (?, ?)";
        runScripts(V1);
        owner.update(insert, -1, "earlier stage");
        owner.update(insert, 1, "earlier listener");
        CaptureContext context = createBuilder().build().captureContext();
        owner.update(insert, -2, "later stage");
        owner.update(insert, 2, "later listener");

        assertThat(context.transactions().execute(context::readRoutingTable).subscriptions())
                .extracting(subscription -> subscription.id() + " " + subscription.kind())
                .containsExactlyInAnyOrder("-2 STAGE", "-1 STAGE", "0 BROKER", "1 LISTENER", "2 LISTENER");
    }

    @Test
    void publishersAreNotBlockedWhileTheUpgradeWaitsForAnOpenTransaction() throws Exception {
        String arguments = "'orders', 'k', 'payload', NULL, NULL";
        runScripts(V1);
        CompletableFuture<Outbox> upgrade;
        try (Connection open = database.dataSource().getConnection()) {
            open.setAutoCommit(false);
            TestSqlDialect.publishEvent(new JdbcTemplate(new SingleConnectionDataSource(open, true)), arguments);
            upgrade = CompletableFuture.supplyAsync(() -> createBuilder().build(), Thread::startVirtualThread);
            String waitingSessions = TestSqlDialect.selectByDatabase(
                    "pg_stat_activity WHERE datname = current_database() AND wait_event IN ('relation', 'PgSleep')",
                    "information_schema.processlist WHERE db = database() AND state LIKE '%metadata lock'");
            OutboxFixture.waitUntil(
                    () -> assertThat(owner.queryForObject("SELECT count(*) FROM " + waitingSessions, Long.class))
                            .isPositive());

            assertThat(CompletableFuture.runAsync(
                            () -> TestSqlDialect.publishEvent(owner, arguments), Thread::startVirtualThread))
                    .succeedsWithin(OutboxFixture.TIMEOUT);
            assertThat(upgrade).isNotDone();
            open.commit();
        }

        assertThat(upgrade.join().admin().backlog().getFirst().queued()).isEqualTo(2);
    }

    @Test
    @OnMySql
    void eachScriptCanBeRepeated() throws IOException {
        runScripts(V1, V1, V2, V2);

        assertThat(createBuilder().schema(MIGRATION_DISABLED).build().admin().backlog())
                .hasSize(1);
    }

    @Test
    void tableOfApplicationWithOneOfOurNamesIsNeverAdopted() {
        if (TestDatabases.isPostgreSql()) {
            owner.execute("CREATE SCHEMA io_outbox");
        }
        owner.execute("CREATE TABLE " + schema + ".outbox_event (id int, aggregatetype text, payload text)");

        assertThatThrownBy(() -> createBuilder().build())
                .hasMessageContainingAll("outbox_event", "was not created by Outbox", "outbox.schema.name");
        assertThat(owner.queryForList(
                        "SELECT table_name FROM information_schema.tables WHERE table_schema = ?",
                        String.class,
                        schema))
                .containsExactly("outbox_event");
    }

    @Test
    void missingTableFailsStartupAndNamesItsScript() {
        createBuilder().build();
        owner.execute("DROP TABLE " + schema + ".outbox_inbox");

        assertThatThrownBy(() -> createBuilder().build()).hasMessageContainingAll("lacks the table outbox_inbox", V1);
    }

    @Test
    @OnMySql
    void missingRoutineIsReportedAndDoesNotFailStartup() {
        assertThat(createBuilder().build().diagnostics().findSchemaProblems()).isEmpty();
        owner.execute("DROP PROCEDURE outbox_publish");

        assertThat(createBuilder().build().diagnostics().findSchemaProblems())
                .singleElement()
                .asString()
                .contains("lacks the routine outbox_publish.", V1);
    }

    @Test
    @OnMySql
    void objectsThatTheUserMayNotSeeAreNotReportedAsMissing() {
        createBuilder().build();
        try (DatabaseUser user = new DatabaseUser(database)) {
            user.grantPrivileges(
                    "SELECT ON " + schema + ".outbox_info", "SELECT ON " + schema + ".outbox_subscription");

            assertThat(Outbox.builder(user.getDatabase().dataSource())
                            .open()
                            .diagnostics()
                            .findSchemaProblems())
                    .isEmpty();
        }
    }

    @Test
    void newerSchemaIsAcceptedUnlessMarkedIncompatible() throws IOException {
        runScripts(V1, V2);
        owner.update("UPDATE " + schema + ".outbox_info SET version = 9");
        assertThat(createBuilder().build().admin().backlog()).hasSize(1);

        owner.update("UPDATE " + schema + ".outbox_info SET usable_from = 9");
        assertThatThrownBy(() -> createBuilder().build()).hasMessageContaining("Upgrade the library");
    }

    private void runScripts(String... paths) throws IOException {
        String script = "";
        for (String path : paths) {
            script += new ClassPathResource(path).getContentAsString(UTF_8);
        }
        // DELIMITER is a command of MySQL's client. The server parses routine bodies without it.
        new JdbcTemplate(database.with("allowMultiQueries=true").dataSource())
                .execute(TestSqlDialect.selectByDatabase(
                        script, script.replaceAll("DELIMITER .*", "").replace("$$", ";")));
    }

    private OutboxBuilder createBuilder() {
        return Outbox.builder(database.dataSource());
    }
}
