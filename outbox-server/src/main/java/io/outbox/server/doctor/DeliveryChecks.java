package io.outbox.server.doctor;

import io.outbox.OutboxAdmin;
import io.outbox.capture.source.CaptureStatus;
import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.SubscriptionStatus;
import io.outbox.server.report.TextFormatter;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Checks that subscriptions and captures make progress. */
record DeliveryChecks(CommandContext context, Duration ageThreshold) {

    private static final String FIX_CAUSE = "Fix that cause. Delivery resumes without a restart.";

    void checkSubscriptions(FindingCollector findings) {
        Map<String, Duration> oldestQueuedAges = context.getDiagnostics().getOldestQueuedAges();
        Map<String, String> problems = context.getDiagnostics().findDeliveryProblems();
        for (SubscriptionStatus status : readStatuses()) {
            String name = status.name();
            Duration oldestQueuedAge = oldestQueuedAges.get(name);
            Long lastDeliverySeconds = status.lastDeliverySeconds();
            String cause = problems.remove(name);
            if (cause != null) {
                findings.addProblem(
                        name + " is not delivering (" + status.describeInstances() + "). " + cause,
                        status.instances().isEmpty() ? describeUnservedFix(name) : FIX_CAUSE);
            } else if (status.paused()) {
                findings.addWarning(
                        name + " is paused, with " + TextFormatter.formatCount(status.countUndelivered(), "event")
                                + " undelivered.",
                        "resume " + quoteForShell(name));
            } else if (oldestQueuedAge != null
                    && oldestQueuedAge.compareTo(ageThreshold) >= 0
                    && (lastDeliverySeconds == null || lastDeliverySeconds >= ageThreshold.toSeconds())) {
                // Both are required: an old event alone is a backlog, and no recent delivery alone is an idle period.
                findings.addProblem(
                        name + " looks abandoned: an event has been queued for "
                                + TextFormatter.formatDuration(oldestQueuedAge) + ", and "
                                + (lastDeliverySeconds == null
                                        ? "none was ever delivered."
                                        : "the last delivery was " + TextFormatter.formatDuration(lastDeliverySeconds)
                                                + " ago."),
                        describeUnservedFix(name));
            } else if (status.instances().isEmpty() && !name.equals(OutboxAdmin.BROKER)) {
                findings.addWarning(
                        "No running instance serves " + name + " (" + status.describeInstances() + ").",
                        describeUnservedFix(name));
            }
        }
        problems.forEach((task, cause) -> findings.addProblem(task + " is failing. " + cause, FIX_CAUSE));
        findings.addOkIfEmpty("No subscription is paused, or has had an event queued for "
                + TextFormatter.formatDuration(ageThreshold) + " without delivering.");
    }

    private static String describeUnservedFix(String name) {
        return name.equals(OutboxAdmin.BROKER)
                ? "Start \"run\", or an application with outbox.relay.enabled=true, where it reaches the broker."
                : "Start the application that serves it. If it was deleted: remove subscription " + quoteForShell(name)
                        + " --discard-events";
    }

    void checkEvents(FindingCollector findings) {
        for (SubscriptionStatus status : readStatuses()) {
            String subscriptionOption = " --subscription " + quoteForShell(status.name());
            if (status.dead() > 0) {
                findings.addProblem(
                        status.name() + " has " + TextFormatter.formatCount(status.dead(), "dead event") + ", with "
                                + TextFormatter.formatCount(status.held(), "event") + " held.",
                        "See the errors with: dead list" + subscriptionOption
                                + "\nRemove their cause and use \"dead retry\", or use \"dead discard\".");
            } else if (status.held() > 0) {
                findings.addWarning(
                        status.name() + " has " + TextFormatter.formatCount(status.held(), "held event") + ".",
                        "They are retried automatically. See the errors with: dead list --held" + subscriptionOption);
            }
        }
        findings.addOkIfEmpty("No event is held or dead.");
    }

    void checkCaptures(FindingCollector findings) {
        List<CaptureStatus> captures = context.getCapture().list();
        for (CaptureStatus capture : captures) {
            if (capture.problem() != null) {
                findings.addProblem(
                        "The capture of " + capture.name() + " is failing. " + capture.problem(),
                        (capture.kind().equals("poll")
                                        ? "Fix that cause. Polling is retried automatically."
                                        : "Start a process that captures it, which renews its triggers, or run what \"sql --triggers\" prints.")
                                + "\nIf it is no longer required: remove capture " + quoteForShell(capture.name()));
            }
        }
        findings.addOkIfEmpty(captures.isEmpty() ? "Nothing is captured." : "No capture is stale.");
    }

    private List<SubscriptionStatus> readStatuses() {
        return SubscriptionStatus.read(context.getAdmin(), context.getDiagnostics(), false);
    }

    /** Quotes {@code name} so that the printed command can be pasted into a POSIX shell. */
    private static String quoteForShell(String name) {
        return name.matches("[\\w./:@-]+") ? name : "'" + name.replace("'", "'\\''") + "'";
    }
}
