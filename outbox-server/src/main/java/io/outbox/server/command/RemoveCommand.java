package io.outbox.server.command;

import io.outbox.Backlog;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxException;
import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.TextFormatter;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "remove",
        description = {
            "Remove a subscription, a local topic, a capture or a column exclusion.",
            "First stop the instances that declare it; otherwise their next start-up adds it again."
        },
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            RemoveCommand.RemoveSubscriptionCommand.class,
            RemoveCommand.RemoveLocalTopicCommand.class,
            RemoveCommand.RemoveCaptureCommand.class,
            RemoveCommand.RemoveExclusionCommand.class
        })
final class RemoveCommand {

    abstract static class AbstractRemoveCommand extends AbstractCommand {

        @Parameters(paramLabel = "NAME", description = "A name from \"status\".")
        String name;

        /** Returns {@code false} if {@code name} does not exist. */
        abstract boolean remove(CommandContext context);

        @Override
        Result execute(CommandContext context, ProgressReporter progress) {
            String description = spec.name().replace('-', ' ') + " " + name;
            context.getOutbox();
            progress.setMessage("Removing the " + description);
            if (!remove(context)) {
                throw new OutboxException("There is no " + description + ". Run \"status\" to list valid names.");
            }
            return new Result(Map.of("removed", name), "Removed the " + description + ".");
        }
    }

    @Command(name = "subscription", description = "Stop queueing events for a deleted listener.")
    static final class RemoveSubscriptionCommand extends AbstractRemoveCommand {

        @Option(names = "--discard-events", description = "Delete its undelivered events, if it has any.")
        boolean discardEvents;

        @Override
        boolean remove(CommandContext context) {
            OutboxAdmin admin = context.getAdmin();
            for (Backlog backlog : admin.estimatedBacklog()) {
                long undelivered = backlog.queued() + backlog.held() + backlog.dead();
                if (backlog.subscription().equals(name)) {
                    if (undelivered > 0 && !discardEvents && !name.equals(OutboxAdmin.BROKER)) {
                        throw new OutboxException(
                                name + " has " + TextFormatter.formatCount(undelivered, "undelivered event")
                                        + ". Wait until its listener has processed them, or pass --discard-events.");
                    }
                    admin.removeSubscription(name);
                    return true;
                }
            }
            return false;
        }
    }

    @Command(name = "local-topic", description = "Send a local topic's retained and future events to the broker too.")
    static final class RemoveLocalTopicCommand extends AbstractRemoveCommand {

        @Override
        boolean remove(CommandContext context) {
            return context.getAdmin().removeLocalTopic(name);
        }
    }

    @Command(name = "exclusion", description = "Send an excluded column again. NAME is schema.table.column.")
    static final class RemoveExclusionCommand extends AbstractRemoveCommand {

        @Override
        boolean remove(CommandContext context) {
            return context.getCapture().removeExclusion(name);
        }
    }

    @Command(name = "capture", description = "Stop capturing a table or source, and drop its triggers.")
    static final class RemoveCaptureCommand extends AbstractRemoveCommand {

        @Override
        boolean remove(CommandContext context) {
            return context.getCapture().remove(name);
        }
    }
}
