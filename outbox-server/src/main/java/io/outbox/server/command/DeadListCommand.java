package io.outbox.server.command;

import io.outbox.HeldEvent;
import io.outbox.HeldPage;
import io.outbox.OutboxAdmin;
import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.HeldEventReport;
import io.outbox.server.report.TextFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.springframework.util.StringUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "list", description = "List the events that have exhausted their attempts, with their errors.")
final class DeadListCommand extends AbstractDeadCommand {

    @Option(names = "--held", description = "Include events that are still being retried.")
    boolean includeHeld;

    @Option(names = "--limit", paramLabel = "N", description = "Maximum number of events. Default: 100.")
    int limit = 100;

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        if (limit < 1) {
            throw createUsageError("--limit must be at least 1.");
        }
        List<HeldEventReport> events = new ArrayList<>();
        for (String name : listSubscriptions(context)) {
            String after = null;
            // Reads limit + 1 events to detect truncation.
            while (events.size() <= limit) {
                progress.setMessage("Read " + TextFormatter.formatCount(events.size(), "event"));
                int pageSize = Math.min(limit - events.size(), OutboxAdmin.MAX_PAGE_SIZE - 1) + 1;
                HeldPage page = includeHeld
                        ? context.getAdmin().held(name, after, pageSize)
                        : context.getAdmin().dead(name, after, pageSize);
                page.events().forEach(event -> events.add(HeldEventReport.of(name, event)));
                after = page.next();
                if (after == null) {
                    break;
                }
            }
        }
        Report report = new Report(events.subList(0, Math.min(limit, events.size())), events.size() > limit);
        return new Result(
                report, events.isEmpty() ? "No event is " + (includeHeld ? "held." : "dead.") : report.formatText());
    }

    record Report(List<HeldEventReport> events, boolean more) {

        String formatText() {
            List<List<String>> rows = new ArrayList<>();
            rows.add(List.of("SUBSCRIPTION", "ID", "STATE", "TOPIC", "KEY", "ATTEMPTS", "FOLLOWERS", "ERROR"));
            for (HeldEventReport report : events) {
                HeldEvent event = report.event();
                rows.add(List.of(
                        report.subscription(),
                        event.id(),
                        event.dead() ? "dead" : "held",
                        event.topic(),
                        StringUtils.truncate(Objects.toString(event.key(), "-"), 40),
                        TextFormatter.formatNumber(event.attempts()),
                        TextFormatter.formatNumber(event.followers()),
                        StringUtils.truncate(Objects.toString(event.error(), "-"), 200)));
            }
            return ConsolePrinter.formatTable(rows) + (more ? "\nThe list is truncated. Increase --limit." : "");
        }
    }
}
