package io.outbox.server.command;

import io.outbox.OutboxAdmin;
import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.TextFormatter;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "erase",
        description = {
            "Permanently delete all events of one key from the database.",
            "Includes delayed, queued, held and dead events, and history. Records in Kafka are not deleted."
        })
final class EraseCommand extends AbstractCommand {

    @Parameters(index = "0", paramLabel = "TOPIC")
    String topic;

    @Parameters(index = "1", paramLabel = "KEY", description = "Put -- before a key that starts with a dash.")
    String key;

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        OutboxAdmin admin = context.getAdmin();
        progress.setMessage("Erasing; scanning the key's lane and the history table");
        long erased = admin.erase(topic, key);
        return new Result(Map.of("erased", erased), "Erased " + TextFormatter.formatCount(erased, "row") + ".");
    }
}
