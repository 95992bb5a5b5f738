package io.outbox.jdbc.internal.admin;

import io.outbox.OutboxException;
import io.outbox.jdbc.internal.store.JdbcSchemaStore;
import io.outbox.jdbc.internal.store.JdbcSchemaStore.SchemaInfo;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.jdbc.spi.Migrations;
import io.outbox.jdbc.spi.SqlExceptions;
import io.outbox.jdbc.spi.TransactionRunner;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Verifies at start-up that the schema exists, is compatible with this library, and belongs to this outbox. */
public final class SchemaInitializer {

    public static final int VERSION = DatabaseType.SCHEMA_VERSION;

    private static final Logger log = LoggerFactory.getLogger(SchemaInitializer.class);

    private final JdbcSchemaStore store;
    private final SchemaVerifier verifier;
    private final DatabaseType databaseType;
    private final TransactionRunner transactions;
    private final SchemaSettings settings;
    private SchemaInfo info;

    public SchemaInitializer(OutboxStore outboxStore, TransactionRunner runner, SchemaSettings settings) {
        this.settings = settings;
        store = outboxStore.schema();
        verifier = new SchemaVerifier(outboxStore);
        databaseType = outboxStore.databaseType();
        // No idle timeout: Flyway clears the MySQL user variables in which the session's own timeouts would be saved.
        transactions = runner.withSessionSetup(
                _ -> outboxStore.sql().dialect.setUpSession(outboxStore.sql(), null), () -> Duration.ZERO);
        info = transactions.execute(store::readInfo);
    }

    /** Runs the pending migrations, unless {@code outbox.schema.migrate} is false. */
    public void migrateSchema() {
        if (settings.migrate() && info.version() < VERSION) {
            verifyTables(false);
            migrate(
                    new FlywayMigrator(databaseType.readScripts(settings.name(), 0), "outbox_migration"),
                    () -> store.readInfo().version(),
                    VERSION,
                    describeManualMigration());
            info = transactions.execute(store::readInfo);
        }
    }

    public void migrateAndVerify(String outboxName) {
        migrateSchema();
        verifyVersion();
        verifyTables(true);
        // Publishing from Java needs no routine, so the application can still start.
        transactions.execute(verifier::findMissingRoutines).forEach(log::warn);
        if (info.outboxName() == null) {
            info = transactions.execute(() -> {
                store.setOutboxNameIfAbsent(outboxName);
                return store.readInfo();
            });
        }
        verifyName(outboxName);
    }

    /** As {@link #migrateAndVerify}, without changing anything. */
    public void verifySchema(String outboxName) {
        verifyVersion();
        verifyTables(true);
        verifyName(outboxName);
    }

    /** Stores the size limit of this process's sink for the SQL routine. */
    public void storeSizeLimit(int bytes) {
        if (info.maxEventBytes() != bytes) {
            transactions.run(() -> store.setMaxEventBytes(bytes));
        }
    }

    private void verifyTables(boolean isMigrated) {
        List<String> problems = transactions.execute(() -> verifier.findTableProblems(isMigrated));
        if (!problems.isEmpty()) {
            throw new OutboxException(String.join(" ", problems));
        }
    }

    private void verifyVersion() {
        if (info.version() < VERSION) {
            throw new OutboxException("The schema " + store.getName()
                    + (info.version() == 0 ? " has no outbox tables" : " has version " + info.version())
                    + ", and this library needs version " + VERSION + ". Start with outbox.schema.migrate=true, or "
                    + describeManualMigration());
        }
        if (info.minCompatibleVersion() > VERSION) {
            throw new OutboxException("The schema " + store.getName() + " has version " + info.version()
                    + ", which this library, built for version " + VERSION + ", cannot use. Upgrade the library.");
        }
    }

    /** Runs the pending scripts of another module, or throws if {@code outbox.schema.migrate} is false. */
    public void applyMigrations(Migrations migrations) {
        if (buildPendingScript(migrations).isEmpty()) {
            return;
        }
        String instruction = "run the new scripts in " + migrations.location()
                + " of its jar. The server's command \"sql --triggers\" prints that SQL.";
        if (!settings.migrate()) {
            throw new OutboxException("Schema " + store.getName()
                    + " lacks a migration of outbox-capture. Start with outbox.schema.migrate=true, or " + instruction);
        }
        migrate(
                new FlywayMigrator(readScripts(migrations), migrations.historyTable()),
                migrations.installedVersion(),
                migrations.scripts().size(),
                instruction);
    }

    public String buildPendingScript(Migrations migrations) {
        return readScripts(migrations).values().stream()
                .skip(transactions.execute(migrations.installedVersion()::getAsInt))
                .collect(Collectors.joining("\n"));
    }

    private Map<String, String> readScripts(Migrations migrations) {
        return databaseType.readScripts(
                settings.name(),
                migrations.scripts().stream().map(migrations.location()::concat).toList());
    }

    private void migrate(
            FlywayMigrator migrator, IntSupplier installedVersion, int targetVersion, String manualInstruction) {
        try {
            transactions.run(() -> store.runExclusively(() -> {
                int version = installedVersion.getAsInt();
                if (version < targetVersion) {
                    migrator.migrate(transactions.connection(), store.getName(), version);
                }
            }));
        } catch (RuntimeException e) {
            throw new OutboxException(
                    "Cannot migrate the schema " + store.getName() + ": " + SqlExceptions.getFirstLine(e)
                            + ". If this role may not run DDL, set outbox.schema.migrate=false and "
                            + manualInstruction,
                    e);
        }
    }

    private void verifyName(String name) {
        String owner = info.outboxName();
        if (owner != null && !name.equals(owner)) {
            throw new OutboxException("The schema " + store.getName() + " holds the outbox \"" + owner
                    + "\", but outbox.name (by default spring.application.name) is \"" + name
                    + "\". Give this service a schema of its own with outbox.schema.name, or, if it is to share"
                    + " that outbox, set outbox.name=" + owner + ".");
        }
    }

    private String describeManualMigration() {
        return databaseType.readScripts(settings.name(), info.version()).keySet().stream()
                .collect(Collectors.joining(
                        " and then ",
                        "run ",
                        " from the outbox-jdbc jar. The server's command \"sql"
                                + (info.version() == 0 ? "" : " --from-version " + info.version())
                                + "\" prints that SQL."));
    }
}
