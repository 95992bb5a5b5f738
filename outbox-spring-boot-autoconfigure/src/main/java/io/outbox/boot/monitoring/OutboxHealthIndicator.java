package io.outbox.boot.monitoring;

import io.outbox.Backlog;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.OutboxStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/**
 * Reports {@code UP} or {@code DEGRADED}, and never {@code DOWN}: a restart repairs none of these problems, and would
 * stop an application that can still publish. Boot excludes custom statuses from the aggregate status.
 */
public final class OutboxHealthIndicator implements HealthIndicator {
    public static final String DEGRADED = "DEGRADED";

    /** A short pause, or a retry that succeeds soon, is not a problem. */
    private static final Duration MAX_DELAY = Duration.ofMinutes(1);

    private final Map<String, Outbox> outboxes;

    OutboxHealthIndicator(Map<String, Outbox> outboxes) {
        this.outboxes = outboxes;
    }

    @Override
    public Health health() {
        Health.Builder health = Health.up();
        outboxes.forEach((name, outbox) -> {
            OutboxStatus status = outbox.status();
            List<String> problems = listProblems(status);
            if (!problems.isEmpty()) {
                health.status(DEGRADED);
            }
            health.withDetail(name, Map.of("problems", problems, "subscriptions", status.backlog()));
        });
        return health.build();
    }

    private static List<String> listProblems(OutboxStatus status) {
        List<String> problems = new ArrayList<>();
        if (status.error() != null) {
            problems.add("The backlog cannot be read: " + status.error());
        }
        status.outages().forEach((subscription, cause) -> problems.add(subscription + " is unavailable: " + cause));
        status.stalls().forEach((name, cause) -> problems.add(name + " is stalled: " + cause));
        for (Backlog backlog : status.backlog()) {
            if ((backlog.paused() || backlog.held() > 0) && backlog.oldestAge().compareTo(MAX_DELAY) > 0) {
                problems.add(backlog.subscription() + (backlog.paused() ? " is paused" : " has held events")
                        + ", and its oldest event is " + backlog.oldestAge().toSeconds() + " s old");
            }
            if (backlog.dead() > 0) {
                problems.add(backlog.subscription() + " has dead events: " + backlog.dead());
            }
        }
        return problems;
    }
}
