package io.outbox.server.doctor;

import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.ExceptionFormatter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs the checks. A failed check becomes a finding, and only the checks that depend on it are skipped. */
public final class DiagnosticRunner {

    private final DatabaseChecks database;
    private final BrokerChecks broker;
    private final DeliveryChecks delivery;

    /** @param ageThreshold the minimum age at which an open transaction or a queued event is reported */
    public DiagnosticRunner(CommandContext context, List<String> topics, Duration ageThreshold) {
        database = new DatabaseChecks(context, ageThreshold);
        broker = new BrokerChecks(context, topics);
        delivery = new DeliveryChecks(context, ageThreshold);
    }

    public List<Finding> runChecks(Consumer<String> onCheckStarted) {
        DiagnosticRun run = new DiagnosticRun(onCheckStarted, new ArrayList<>());
        String databaseFailure = run.runCheck("database", null, database::checkConnection);
        String privilegeFailure = run.runCheck("rights", databaseFailure, database::checkPrivileges);
        String schemaFailure = run.runCheck("schema", privilegeFailure, database::checkSchema);
        boolean schemaUsable = schemaFailure == null && database.isInstalled();
        run.runCheck("transactions", databaseFailure, database::checkTransactions);
        String brokerFailure = run.runCheck("broker", null, findings -> broker.checkConnection(findings, schemaUsable));
        run.runCheck("topics", brokerFailure, findings -> broker.checkTopics(findings, schemaUsable));
        String failedDependency = schemaUsable ? null : Objects.toString(schemaFailure, "schema");
        run.runCheck("subscriptions", failedDependency, delivery::checkSubscriptions);
        run.runCheck("events", failedDependency, delivery::checkEvents);
        run.runCheck("captures", failedDependency, delivery::checkCaptures);
        return run.findings();
    }

    private record DiagnosticRun(Consumer<String> onCheckStarted, List<Finding> findings) {

        /** Returns the name of the failed check (this one or {@code failedDependency}), or {@code null} on success. */
        @Nullable
        String runCheck(String name, @Nullable String failedDependency, Consumer<FindingCollector> check) {
            FindingCollector collector = new FindingCollector(name);
            if (failedDependency == null) {
                onCheckStarted.accept(name);
                try {
                    check.accept(collector);
                } catch (RuntimeException e) {
                    collector.addProblem(
                            "The check failed. " + ExceptionFormatter.describe(e),
                            "Fix that cause, and run doctor again.");
                }
            } else {
                collector.addSkipped("Skipped because the check \"" + failedDependency + "\" did not pass.");
            }
            findings.addAll(collector.getFindings());
            return collector.getFindings().stream().anyMatch(Finding::isProblem) ? name : failedDependency;
        }
    }
}
