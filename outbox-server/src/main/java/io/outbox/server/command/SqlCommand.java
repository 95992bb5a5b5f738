package io.outbox.server.command;

import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.server.bootstrap.CommandContext;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "sql",
        description = "Print the script that creates or upgrades the schema, for outbox.schema.migrate=false.")
final class SqlCommand extends AbstractCommand {

    @Option(
            names = "--database",
            paramLabel = "KIND",
            description = "postgresql, mysql or mariadb. Default: detected from spring.datasource.url.")
    @Nullable
    DatabaseType database;

    @Option(
            names = "--triggers",
            description = "Print the script that creates or updates the configured triggers instead.")
    boolean triggers;

    @Option(
            names = "--from-version",
            paramLabel = "VERSION",
            description = "Print only the migrations after this schema version.")
    int fromVersion;

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        if (triggers && database != null) {
            throw createUsageError(
                    "--triggers reads the tables, so it uses the database in the settings, not --database.");
        }
        String script = triggers ? context.generateTriggerScript() : generateMigrationScript(context);
        return new Result(
                Map.of("sql", script),
                script.isEmpty() ? "-- No configured trigger is missing or stale." : script.stripTrailing());
    }

    private String generateMigrationScript(CommandContext context) {
        DatabaseType type = database == null ? context.getDiagnostics().getDatabaseType() : database;
        String schemaName = context.getSchemaSettings().name();
        try {
            return String.join("\n", type.readScripts(schemaName, fromVersion).values());
        } catch (IllegalArgumentException e) {
            throw createUsageError(String.valueOf(e.getMessage()));
        }
    }
}
