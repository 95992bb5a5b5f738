package io.outbox.server.command;

import io.outbox.HeldEvent;
import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.EventReport;
import io.outbox.server.report.PayloadPreview;
import io.outbox.server.report.TextFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "show", description = "Show a dead or held event with its error, headers and payload.")
final class DeadShowCommand extends AbstractDeadCommand {

    @Parameters(paramLabel = "ID", description = "An event id from \"dead list\".")
    String id;

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        HeldEventMatch match = findHeldEvent(context, id);
        EventReport report = EventReport.of(match.subscription(), match.details(), Integer.MAX_VALUE);
        HeldEvent event = match.details().event();
        List<List<String>> rows = new ArrayList<>(List.of(
                List.of("id", event.id()),
                List.of("subscription", match.subscription()),
                List.of("topic", event.topic()),
                List.of("key", Objects.toString(event.key(), "(none)")),
                List.of("published", event.publishedAt().toString()),
                List.of("attempts", TextFormatter.formatNumber(event.attempts())),
                List.of("next attempt", Objects.toString(event.nextTry(), "none (dead)")),
                List.of("followers", TextFormatter.formatNumber(event.followers())),
                List.of("error", Objects.toString(event.error(), "(none)"))));
        report.headers()
                .forEach(header -> rows.add(List.of("header", header.name() + ": " + formatPreview(header.value()))));
        PayloadPreview payload = report.payload();
        rows.add(List.of(
                "payload", payload == null ? "null (tombstone)" : TextFormatter.formatCount(payload.bytes(), "byte")));
        return new Result(
                report, ConsolePrinter.formatTable(rows) + (payload == null ? "" : "\n\n" + formatPreview(payload)));
    }

    private static String formatPreview(@Nullable PayloadPreview preview) {
        return preview == null ? "(none)" : Objects.toString(preview.text(), "(Base64) " + preview.base64());
    }
}
