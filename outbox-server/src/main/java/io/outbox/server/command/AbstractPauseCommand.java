package io.outbox.server.command;

import io.outbox.Backlog;
import io.outbox.OutboxAdmin;
import io.outbox.server.bootstrap.CommandContext;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

abstract class AbstractPauseCommand extends AbstractCommand {

    @Parameters(paramLabel = "SUBSCRIPTION", arity = "0..1", description = "Default: broker.")
    String subscription = OutboxAdmin.BROKER;

    private final boolean pause;

    AbstractPauseCommand(boolean pause) {
        this.pause = pause;
    }

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        OutboxAdmin admin = context.getAdmin();
        progress.setMessage("Waiting for in-flight rounds");
        boolean changed = listPaused(admin).contains(subscription) != pause;
        if (pause) {
            admin.pause(subscription);
        } else {
            admin.resume(subscription);
        }
        List<String> otherPaused = listPaused(admin).stream()
                .filter(name -> !name.equals(subscription))
                .toList();
        String outcome = changed
                ? (pause ? "Paused " : "Resumed ") + subscription + "."
                : subscription + (pause ? " was already paused." : " was not paused.");
        return new Result(
                new Report(subscription, pause, changed, otherPaused),
                outcome
                        + (otherPaused.isEmpty()
                                ? ""
                                : (pause ? " Also paused: " : " Still paused: ") + String.join(", ", otherPaused)
                                        + "."));
    }

    private static List<String> listPaused(OutboxAdmin admin) {
        return admin.estimatedBacklog().stream()
                .filter(Backlog::paused)
                .map(Backlog::subscription)
                .toList();
    }

    record Report(String subscription, boolean paused, boolean changed, List<String> otherPaused) {}

    @Command(name = "pause", description = "Pause a subscription's delivery in all relays. Publishing continues.")
    static final class PauseCommand extends AbstractPauseCommand {

        PauseCommand() {
            super(true);
        }
    }

    @Command(name = "resume", description = "Resume delivery for a paused subscription.")
    static final class ResumeCommand extends AbstractPauseCommand {

        ResumeCommand() {
            super(false);
        }
    }
}
