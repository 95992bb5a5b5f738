package io.outbox.server.doctor;

import io.outbox.OutboxException;
import io.outbox.jdbc.spi.OutboxDiagnostics;
import io.outbox.jdbc.spi.OutboxDiagnostics.OpenTransaction;
import io.outbox.jdbc.spi.OutboxDiagnostics.SchemaState;
import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.ExceptionFormatter;
import io.outbox.server.report.TextFormatter;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** Checks the database connection, privileges, schema and open transactions. */
record DatabaseChecks(CommandContext context, Duration ageThreshold) {

    void checkConnection(FindingCollector findings) {
        try {
            findings.addOkIfEmpty(context.getDiagnostics().describeConnection() + ".");
        } catch (RuntimeException e) {
            findings.addProblem(
                    ExceptionFormatter.describe(e),
                    "Check spring.datasource.url, .username and .password, and that the database is up.");
        }
    }

    void checkPrivileges(FindingCollector findings) {
        List<String> grants = context.getDiagnostics().findMissingGrants();
        if (!grants.isEmpty()) {
            findings.addProblem(
                    "The user lacks privileges on the outbox's tables.",
                    "Run as the table owner:\n" + String.join("\n", grants));
        }
        findings.addOkIfEmpty("No privilege is missing on the outbox's tables.");
    }

    boolean isInstalled() {
        return context.getDiagnostics().getSchemaState().isMigrated();
    }

    void checkSchema(FindingCollector findings) {
        OutboxDiagnostics diagnostics = context.getDiagnostics();
        List<String> problems = diagnostics.findSchemaProblems();
        if (!problems.isEmpty()) {
            findings.addProblem(
                    "The schema's objects differ from those that the migrations create.", String.join("\n", problems));
            return;
        }
        SchemaState schemaState = diagnostics.getSchemaState();
        String schema = "The schema " + schemaState.schemaName();
        int version = schemaState.version();
        if (!schemaState.isMigrated()) {
            String state = schema + (version == 0 ? " has no outbox tables" : " has the old version " + version);
            String manualFix = "Run the script that \"sql\" prints, as a user with DDL privileges";
            if (!context.getSchemaSettings().migrate()) {
                findings.addProblem(state + ", and outbox.schema.migrate is false.", manualFix + ".");
            } else {
                diagnostics
                        .findMissingMigrationGrant()
                        .ifPresentOrElse(
                                grant -> findings.addProblem(
                                        state + ", and the user may not create them.", manualFix + ", or:\n" + grant),
                                () -> findings.addWarning(
                                        state + " yet.",
                                        "Start \"run\" or the application, which migrates. If one has run, check"
                                                + " outbox.schema.name and the database in the URL."));
            }
            return;
        }
        try {
            context.getDiagnostics().verifyWritable();
        } catch (RuntimeException e) {
            findings.addProblem(
                    "The database rejects writes. " + ExceptionFormatter.describe(e),
                    "Point spring.datasource.url at the primary, or end the read-only mode.");
            return;
        }
        try {
            context.getOutbox();
            findings.addOkIfEmpty(schema + " has version " + version + ", and belongs to "
                    + Objects.toString(schemaState.outboxName(), "no outbox yet") + ".");
        } catch (OutboxException e) {
            findings.addProblem(
                    schema + " cannot be used with this server and these settings.", ExceptionFormatter.describe(e));
        }
    }

    void checkTransactions(FindingCollector findings) {
        for (OpenTransaction transaction : context.getDiagnostics().findTransactionsOlderThan(ageThreshold)) {
            findings.addWarning(
                    transaction.description() + " has been open for " + TextFormatter.formatDuration(transaction.age())
                            + ". Until it ends, the database cannot reclaim the rows of delivered events.",
                    "Wait for it to finish, or terminate it with:\n" + transaction.terminationSql());
        }
        context.getDiagnostics()
                .findMissingMonitoringGrant()
                .ifPresent(grant -> findings.addWarning(
                        "The user cannot see the transactions of other users.",
                        "Run doctor as a user who can, or:\n" + grant));
        findings.addOkIfEmpty("No transaction has been open for " + TextFormatter.formatDuration(ageThreshold) + ".");
    }
}
