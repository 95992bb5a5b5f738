package io.outbox.server.command;

import io.outbox.OutboxAdmin;
import io.outbox.OutboxException;
import io.outbox.Replay;
import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.ExceptionFormatter;
import io.outbox.server.report.TextFormatter;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "replay",
        description = {
            "Enqueue events from history for a subscription.",
            "They keep their ids and their order. History is recorded only while outbox.retention is set."
        })
final class ReplayCommand extends AbstractCommand {

    @Parameters(paramLabel = "SUBSCRIPTION", description = "broker, or a subscription name from \"status\".")
    String subscription;

    @Option(names = "--topic", paramLabel = "TOPIC", description = "Filter by topic.")
    @Nullable
    String topic;

    @Option(names = "--key", paramLabel = "KEY", description = "Filter by key.")
    @Nullable
    String key;

    @Option(
            names = "--from",
            paramLabel = "TIME",
            description = "Inclusive minimum publication time: 2027-01-05T14:30:00Z, or 2h for two hours ago.")
    @Nullable
    Instant from;

    @Option(names = "--until", paramLabel = "TIME", description = "Exclusive maximum publication time.")
    @Nullable
    Instant until;

    @Option(names = "--all", description = "Replay the entire history.")
    boolean all;

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        if (all != (topic == null && key == null && from == null && until == null)) {
            throw createUsageError("Specify either filters (--topic, --key, --from, --until) or --all.");
        }
        Replay replay;
        try {
            replay = new Replay(subscription, null, key, from, until);
            replay = topic == null ? replay : replay.topic(topic);
        } catch (IllegalArgumentException e) {
            throw createUsageError(ExceptionFormatter.describe(e));
        }
        long replayed = replay(context.getAdmin(), replay, progress);
        return new Result(
                Map.of("replayed", replayed),
                replayed == 0
                        ? "No event in history matches. History is kept only while outbox.retention is set."
                        : "Queued " + TextFormatter.formatCount(replayed, "event") + " for " + subscription + ".");
    }

    private static long replay(OutboxAdmin admin, Replay replay, ProgressReporter progress) {
        AtomicLong enqueuedCount = new AtomicLong();
        progress.setMessage("Reading history");
        try {
            return admin.replay(replay, step -> {
                enqueuedCount.set(step.replayed());
                progress.setMessage("Queued " + TextFormatter.formatCount(step.replayed(), "event") + " from "
                        + Math.round(100 * step.fraction()) + "% of history");
            });
        } catch (RuntimeException e) {
            throw enqueuedCount.get() == 0
                    ? e
                    : new OutboxException(
                            "The replay stopped after " + TextFormatter.formatCount(enqueuedCount.get(), "event")
                                    + ", which stay queued. " + ExceptionFormatter.describe(e),
                            e);
        }
    }
}
