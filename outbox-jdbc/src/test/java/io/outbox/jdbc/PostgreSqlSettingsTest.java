package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Backlog;
import io.outbox.HeldEvent;
import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.sink.Outcome;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Encodings, roles and driver settings that only PostgreSQL has. */
@OnPostgreSql
class PostgreSqlSettingsTest {

    private final Database database = TestDatabases.newDatabase();

    @ParameterizedTest
    @ValueSource(strings = {"LATIN1", "EUC_JP", "SQL_ASCII"})
    void errorsAndNamesKeepCharactersThatTheDatabaseEncodingLacks(String encoding) {
        String name = database.name() + "_encoded";
        database.execute("CREATE DATABASE " + name + " TEMPLATE template0 LOCALE 'C' ENCODING '" + encoding + "'");
        Database encoded =
                new Database(database.url().replace(database.name(), name), database.user(), database.password());
        String text = "é € 🐎";
        try (OutboxFixture fixture = new OutboxFixture(encoded, _ -> {}, builder -> builder.name(text))) {
            fixture.sink.outcomeFunction = _ -> new Outcome.Refused(text);
            fixture.commitEvents(text, text);
            fixture.outbox.startRelay();

            waitUntil(() -> assertThat(
                            fixture.admin.dead(OutboxAdmin.BROKER, null, 1).events())
                    .extracting(HeldEvent::error)
                    .containsExactly(text));
            assertThat(fixture.outbox.diagnostics().getSchemaState().outboxName())
                    .isEqualTo(text);
        }
    }

    @Test
    void forcedBinaryTransferFailsStartupAndNamesTheSetting() {
        assertThatThrownBy(() -> new OutboxFixture(database.with("prepareThreshold=-1"), _ -> {}, builder -> builder))
                .hasMessageContainingAll("prepareThreshold=-1", "prepareThreshold=1");
    }

    @Test
    void roleThatListenerSetsAppliesToItsCommitButNotToTheRelay() {
        try (DatabaseUser tenant = new DatabaseUser(database);
                OutboxFixture fixture = new OutboxFixture(database, _ -> {}, builder -> builder)) {
            String role = tenant.getDatabase().user();
            List<String> rolesAtCommit = new CopyOnWriteArrayList<>();
            fixture.outbox.listen(Listener.of("orders", "group", String.class, _ -> {
                fixture.jdbc.execute("SET LOCAL ROLE " + role);
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        rolesAtCommit.add(fixture.jdbc.queryForObject("SELECT current_user", String.class));
                    }
                });
            }));
            fixture.commitEvents("k", "event");
            fixture.outbox.startRelay();

            waitUntil(() -> assertThat(fixture.admin.backlog().getLast())
                    .extracting(Backlog::queued, Backlog::held, Backlog::dead)
                    .containsOnly(0L));
            assertThat(rolesAtCommit).containsExactly(role);
        }
    }

    @Test
    void idleLockHolderIsTerminatedWhenThePoolSetsARole() throws SQLException {
        try (DatabaseUser owner = new DatabaseUser(database);
                DatabaseUser login = new DatabaseUser(database)) {
            String role = owner.getDatabase().user();
            owner.grantPrivileges("CREATE ON DATABASE " + database.name());
            database.execute("ALTER ROLE " + login.getDatabase().user() + " NOINHERIT");
            login.grantPrivileges(role);
            try (OutboxFixture fixture = new OutboxFixture(
                            login.getDatabase(),
                            pool -> pool.setConnectionInitSql("SET ROLE " + role),
                            builder -> builder.relay(RelaySettings.DEFAULTS.withTakeoverTime(Duration.ofSeconds(3))));
                    Connection lockHolder = login.getDatabase().dataSource().getConnection()) {
                lockHolder.setAutoCommit(false);
                lockHolder
                        .createStatement()
                        .execute("SET ROLE " + role + "; SELECT * FROM io_outbox.outbox_lane FOR UPDATE");
                fixture.commitEvents("k", "event");

                assertThat(fixture.drainQueue()).containsExactly("event");
            }
        }
    }
}
