package io.outbox.server.command;

import io.outbox.OutboxAdmin;
import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.TextFormatter;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "backfill",
        description = {
            "Subscribe a new listener group, and enqueue the topic's history ahead of its live events.",
            "Run it before the group's first start. After an interruption, run it again."
        })
final class BackfillCommand extends AbstractCommand {

    @Parameters(index = "0", paramLabel = "TOPIC")
    String topic;

    @Parameters(index = "1", paramLabel = "GROUP")
    String group;

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        OutboxAdmin admin = context.getAdmin();
        progress.setMessage("Waiting for open transactions, and copying history");
        long queuedCount = admin.backfill(topic, group);
        return new Result(
                Map.of("queued", queuedCount),
                "Queued " + TextFormatter.formatCount(queuedCount, "event") + " for group " + group + ".");
    }
}
