package io.outbox.server.command;

import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.TextFormatter;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "retry", description = "Retry a dead or held event now, and reset its attempt count.")
final class DeadRetryCommand extends AbstractDeadCommand {

    @Parameters(paramLabel = "ID", arity = "0..1", description = "An event id from \"dead list\".")
    @Nullable
    String id;

    @Option(names = "--all", description = "Retry all dead events.")
    boolean all;

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        if (all == (id != null)) {
            throw createUsageError("Specify either an id or --all.");
        }
        long retriedCount = 0;
        if (id == null) {
            for (String name : listSubscriptions(context)) {
                progress.setMessage("Retrying the dead events of " + name);
                retriedCount += context.getAdmin().retryDead(name);
            }
        } else if (context.getAdmin().retry(findHeldEvent(context, id).subscription(), id)) {
            retriedCount = 1;
        } else {
            throw createNotHeldError(id);
        }
        return new Result(
                Map.of("retried", retriedCount),
                "Scheduled " + TextFormatter.formatCount(retriedCount, "event") + " for immediate retry.");
    }
}
