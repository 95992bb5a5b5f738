package io.outbox.server.command;

import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.TextFormatter;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "discard", description = "Permanently delete a dead or held event, unblocking its key.")
final class DeadDiscardCommand extends AbstractDeadCommand {

    @Parameters(paramLabel = "ID", description = "An event id from \"dead list\".")
    String id;

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        HeldEventMatch match = findHeldEvent(context, id);
        if (!context.getAdmin().discard(match.subscription(), id)) {
            throw createNotHeldError(id);
        }
        long followers = match.details().event().followers();
        return new Result(
                Map.of("discarded", id),
                "Discarded " + id + ", which blocked " + TextFormatter.formatCount(followers, "event") + ".");
    }
}
