package io.outbox.server.report;

import io.outbox.Backlog;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.spi.OutboxDiagnostics;
import io.outbox.jdbc.spi.OutboxDiagnostics.DeliveryCount;
import io.outbox.jdbc.spi.OutboxDiagnostics.SubscriptionActivity;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of one subscription's counts.
 *
 * @param estimated the names of the counts that are estimates
 * @param delivered the total over all processes
 * @param lastDeliverySeconds the time since the last delivery, or {@code null} if there was none
 * @param instances the running instances that serve the subscription
 * @param lastServedSeconds the time since an instance last served it, or {@code null} if none has
 */
public record SubscriptionStatus(
        String name,
        boolean paused,
        long queued,
        long held,
        long dead,
        List<String> estimated,
        long oldestSeconds,
        long delivered,
        @Nullable Long lastDeliverySeconds,
        List<String> instances,
        @Nullable Long lastServedSeconds) {

    public static List<SubscriptionStatus> read(OutboxAdmin admin, OutboxDiagnostics diagnostics, boolean exact) {
        List<Backlog> backlogs = exact ? admin.backlog() : admin.estimatedBacklog();
        Map<String, DeliveryCount> deliveryCounts = diagnostics.getDeliveryCounts();
        Map<String, SubscriptionActivity> activity = diagnostics.getActivity();
        return backlogs.stream()
                .map(backlog -> of(
                        backlog,
                        exact,
                        deliveryCounts.get(backlog.subscription()),
                        activity.getOrDefault(backlog.subscription(), new SubscriptionActivity(List.of(), null))))
                .toList();
    }

    private static SubscriptionStatus of(
            Backlog backlog, boolean exact, @Nullable DeliveryCount deliveryCount, SubscriptionActivity activity) {
        return new SubscriptionStatus(
                backlog.subscription(),
                backlog.paused(),
                backlog.queued(),
                backlog.held(),
                backlog.dead(),
                exact ? List.of() : listEstimatedCounts(backlog),
                backlog.oldestAge().toSeconds(),
                deliveryCount == null ? 0 : deliveryCount.delivered(),
                deliveryCount == null ? null : deliveryCount.age().toSeconds(),
                activity.instances(),
                activity.lastServedAge() == null
                        ? null
                        : activity.lastServedAge().toSeconds());
    }

    public String describeInstances() {
        if (!instances.isEmpty()) {
            return String.join(", ", instances);
        }
        return lastServedSeconds == null
                ? "never served"
                : "last served " + TextFormatter.formatDuration(lastServedSeconds) + " ago";
    }

    public long countUndelivered() {
        return queued + held + dead;
    }

    private static List<String> listEstimatedCounts(Backlog backlog) {
        return Map.of("queued", backlog.queued(), "held", backlog.held(), "dead", backlog.dead()).entrySet().stream()
                .filter(count -> count.getValue() > Backlog.EXACT_UP_TO)
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }
}
