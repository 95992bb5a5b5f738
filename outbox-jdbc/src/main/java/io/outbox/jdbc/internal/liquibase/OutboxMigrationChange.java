package io.outbox.jdbc.internal.liquibase;

import io.outbox.jdbc.internal.admin.SchemaInitializer;
import io.outbox.jdbc.internal.store.factory.StoreFactory;
import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.jdbc.spi.TransactionRunner;
import liquibase.change.custom.CustomTaskChange;
import liquibase.database.Database;
import liquibase.database.jvm.JdbcConnection;
import liquibase.exception.ValidationErrors;
import liquibase.resource.ResourceAccessor;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Migrates the schema on Liquibase's connection. A {@code sqlFile} change cannot parse MySQL's DELIMITER command. */
public final class OutboxMigrationChange implements CustomTaskChange {

    private SchemaSettings settings = SchemaSettings.DEFAULTS;

    /** Called by Liquibase. An empty {@code schemaName} selects the default. */
    public void setSchemaName(String schemaName) {
        settings = schemaName.isEmpty() ? SchemaSettings.DEFAULTS : settings.withName(schemaName);
    }

    @Override
    public void execute(Database database) {
        var connection = ((JdbcConnection) database.getConnection()).getWrappedConnection();
        TransactionRunner transactions = new TransactionRunner(new SingleConnectionDataSource(connection, true));
        new SchemaInitializer(StoreFactory.createStore(transactions, settings.name()), transactions, settings)
                .migrateSchema();
    }

    @Override
    public String getConfirmationMessage() {
        return "The outbox schema " + settings.name() + " is up to date";
    }

    @Override
    public ValidationErrors validate(Database database) {
        ValidationErrors errors = new ValidationErrors();
        return database.getConnection() instanceof JdbcConnection
                ? errors
                : errors.addError("The outbox migration requires a JDBC connection.");
    }

    @Override
    public void setUp() {}

    @Override
    public void setFileOpener(ResourceAccessor resourceAccessor) {}
}
