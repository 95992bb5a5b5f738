package io.outbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.sql.SQLException;
import java.util.Map;
import liquibase.Liquibase;
import liquibase.database.jvm.JdbcConnection;
import liquibase.exception.LiquibaseException;
import liquibase.resource.ClassLoaderResourceAccessor;
import org.junit.jupiter.api.Test;

class LiquibaseTest {

    static {
        System.setProperty("liquibase.analytics.enabled", "false");
    }

    private final Database database = TestDatabases.newDatabase();

    @Test
    void includedChangelogInstallsSchemaAndCanRunAgain() throws LiquibaseException, SQLException {
        runLiquibase(Map.of());
        runLiquibase(Map.of());

        try (var fixture = new OutboxFixture(
                database,
                _ -> {},
                builder -> builder.name("shop").schema(SchemaSettings.DEFAULTS.withMigrate(false)))) {
            fixture.commitEvents("k", "event");
            assertThat(fixture.drainQueue()).containsExactly("event");
        }
    }

    @Test
    @OnPostgreSql
    void propertySelectsSchema() throws LiquibaseException, SQLException {
        runLiquibase(Map.of("outboxSchemaName", "billing"));

        try (var fixture =
                new OutboxFixture(database, _ -> {}, builder -> builder.schema(new SchemaSettings("billing", false)))) {
            fixture.commitEvents("k", "event");
            assertThat(fixture.countRows("billing.outbox_event")).isOne();
        }
    }

    private void runLiquibase(Map<String, String> parameters) throws LiquibaseException, SQLException {
        try (Liquibase liquibase = new Liquibase(
                "application-changelog.yaml",
                new ClassLoaderResourceAccessor(),
                new JdbcConnection(database.dataSource().getConnection()))) {
            parameters.forEach(liquibase::setChangeLogParameter);
            liquibase.update();
        }
    }
}
