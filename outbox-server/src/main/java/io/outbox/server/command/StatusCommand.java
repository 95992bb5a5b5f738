package io.outbox.server.command;

import io.outbox.OutboxAdmin;
import io.outbox.capture.source.CaptureStatus;
import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.SubscriptionStatus;
import io.outbox.server.report.TextFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "status", description = "Show each subscription's backlog, the local topics and the captures.")
final class StatusCommand extends AbstractCommand {

    @Option(names = "--exact", description = "Count every event. Otherwise a large backlog is estimated, and marked ~.")
    boolean exact;

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        OutboxAdmin admin = context.getAdmin();
        progress.setMessage("Counting events");
        Report report = new Report(
                context.getDiagnostics().getSchemaState().outboxName(),
                SubscriptionStatus.read(admin, context.getDiagnostics(), exact),
                admin.localTopics(),
                context.getDiagnostics().getStoredSettings(),
                context.getCapture().list());
        return new Result(report, report.formatText());
    }

    record Report(
            @Nullable String name,
            List<SubscriptionStatus> subscriptions,
            List<String> localTopics,
            Map<String, String> settings,
            List<CaptureStatus> captures) {

        String formatText() {
            List<List<String>> rows = new ArrayList<>();
            rows.add(List.of(
                    "SUBSCRIPTION", "PAUSED", "QUEUED", "HELD", "DEAD", "OLDEST", "LAST DELIVERY", "INSTANCES"));
            subscriptions.forEach(subscription -> rows.add(formatRow(subscription)));
            StringBuilder text = new StringBuilder(name == null ? "" : "Outbox: " + name + "\n\n");
            text.append(ConsolePrinter.formatTable(rows));
            text.append("\n");
            settings.forEach((setting, value) ->
                    text.append("\n").append(setting).append("=").append(value));
            if (!localTopics.isEmpty()) {
                text.append("\n\nLocal topics: ").append(String.join(", ", localTopics));
            }
            if (!captures.isEmpty()) {
                rows.clear();
                rows.add(List.of("CAPTURE", "KIND", "STATE", "EXCLUDED COLUMNS", "PROBLEM"));
                captures.forEach(capture -> rows.add(List.of(
                        capture.name(),
                        capture.kind(),
                        capture.state(),
                        capture.excludedColumns().isEmpty() ? "-" : String.join(", ", capture.excludedColumns()),
                        Objects.toString(capture.problem(), "-"))));
                text.append("\n\n").append(ConsolePrinter.formatTable(rows));
            }
            return text.toString();
        }

        private static List<String> formatRow(SubscriptionStatus status) {
            Long lastDeliverySeconds = status.lastDeliverySeconds();
            return List.of(
                    status.name(),
                    status.paused() ? "yes" : "no",
                    formatCount(status, "queued", status.queued()),
                    formatCount(status, "held", status.held()),
                    formatCount(status, "dead", status.dead()),
                    status.countUndelivered() == 0 ? "-" : TextFormatter.formatDuration(status.oldestSeconds()),
                    lastDeliverySeconds == null ? "never" : TextFormatter.formatDuration(lastDeliverySeconds) + " ago",
                    status.describeInstances());
        }

        private static String formatCount(SubscriptionStatus status, String name, long count) {
            return (status.estimated().contains(name) ? "~" : "") + TextFormatter.formatNumber(count);
        }
    }
}
