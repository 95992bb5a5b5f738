package io.outbox.jdbc.internal.admin;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.outbox.OutboxAdmin;
import io.outbox.jdbc.internal.store.JdbcMonitoringStore;
import io.outbox.jdbc.internal.store.JdbcMonitoringStore.Instance;
import io.outbox.jdbc.internal.store.JdbcMonitoringStore.LaneHead;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.spi.OutboxDiagnostics.DeliveryCount;
import io.outbox.jdbc.spi.OutboxDiagnostics.SubscriptionActivity;
import io.outbox.jdbc.spi.RoutingTable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Finds events that are due and are not being delivered. Its methods run in the caller's transaction. Thread-safe. */
final class StallDetector {

    static final String DELAYED_EVENTS = "delayed-events";

    /** The relay postpones a due event whose topic is unroutable by this long, so it never appears overdue. */
    private static final Duration POSTPONEMENT = Duration.ofSeconds(10);

    /** A relay stores its delivery count within about a second of the delivery, and before its last heartbeat. */
    private static final Duration CLOCK_TOLERANCE = Duration.ofSeconds(2);

    private final OutboxStore store;
    private final JdbcMonitoringStore monitoring;
    private volatile Map<List<Long>, Long> firstSeenNanosByHead = Map.of();

    StallDetector(OutboxStore store) {
        this.store = store;
        this.monitoring = new JdbcMonitoringStore(store.sql());
    }

    /** Returns who serves each subscription, by name. */
    Map<String, SubscriptionActivity> readActivity(RoutingTable routes) {
        List<Instance> instances = monitoring.listInstances();
        Map<String, DeliveryCount> deliveries = store.diagnostics().readDeliveryCounts();
        Map<String, SubscriptionActivity> activity = new HashMap<>();
        for (RoutingTable.Subscription subscription : routes.subscriptions()) {
            List<Instance> servers = instances.stream()
                    .filter(instance -> instance.subscriptionIds().contains(subscription.id()))
                    .toList();
            List<String> liveNames = servers.stream()
                    .filter(Instance::isLive)
                    .map(Instance::name)
                    .sorted()
                    .toList();
            Duration lastServedAge =
                    servers.isEmpty() ? null : servers.getFirst().heartbeatAge();
            DeliveryCount delivery = deliveries.get(subscription.name());
            // An instance that was built for schema version 1 writes no heartbeat, and is visible only by its
            // deliveries.
            if (liveNames.isEmpty()
                    && delivery != null
                    && (lastServedAge == null
                            || delivery.age().plus(CLOCK_TOLERANCE).compareTo(lastServedAge) < 0)) {
                lastServedAge = delivery.age();
                if (lastServedAge.compareTo(Instance.HEARTBEAT_TIMEOUT) < 0) {
                    liveNames = List.of("an instance without heartbeat");
                }
            }
            activity.put(subscription.name(), new SubscriptionActivity(liveNames, lastServedAge));
        }
        return activity;
    }

    /** Returns the cause of each stall, by subscription name or {@link #DELAYED_EVENTS}. */
    Map<String, String> findStalls(RoutingTable routes, Duration takeoverTime) {
        // The lanes of a frozen relay are taken over after the takeover time, which is not a stall yet.
        Duration stallTimeout = takeoverTime.multipliedBy(2);
        Map<String, SubscriptionActivity> activity = readActivity(routes);
        Map<Integer, String> names = routes.subscriptions().stream()
                .collect(Collectors.toMap(RoutingTable.Subscription::id, RoutingTable.Subscription::name));
        Map<String, String> stalls = new TreeMap<>();
        Map<List<Long>, Long> firstSeenNanos = new HashMap<>();
        long now = System.nanoTime();
        for (LaneHead head : monitoring.listLaneHeads()) {
            List<Long> identity = List.of((long) head.subscription(), (long) head.lane(), head.position());
            long firstSeen = firstSeenNanosByHead.getOrDefault(identity, now);
            firstSeenNanos.put(identity, firstSeen);
            String name = names.get(head.subscription());
            if (name == null) {
                continue;
            }
            SubscriptionActivity served = requireNonNull(activity.get(name));
            if (served.instances().isEmpty()) {
                if (head.age().compareTo(takeoverTime) > 0
                        && requireNonNullElse(served.lastServedAge(), takeoverTime)
                                        .compareTo(takeoverTime)
                                >= 0) {
                    stalls.putIfAbsent(name, describeUnserved(name));
                }
            } else if (now - firstSeen > stallTimeout.toNanos()) {
                stalls.putIfAbsent(
                        name,
                        "Lane " + head.lane() + " has not advanced for more than " + stallTimeout.toSeconds()
                                + " s (position="
                                + head.position() + "), although the subscription is served by "
                                + String.join(", ", served.instances())
                                + ". Check for an outage, a session that locks outbox_lane, or exhausted workers.");
            }
        }
        firstSeenNanosByHead = firstSeenNanos;
        monitoring.sampleOverdueTimes(POSTPONEMENT).forEach((topic, overdueTime) -> {
            if (routes.isUnroutable(topic)) {
                stalls.put(
                        DELAYED_EVENTS,
                        "Delayed events of topic " + topic
                                + " cannot be released: it is in outbox.local-topics and has no listener.");
            } else if (overdueTime.compareTo(stallTimeout) > 0) {
                stalls.putIfAbsent(
                        DELAYED_EVENTS,
                        "Delayed events of topic " + topic + " have been due for more than " + stallTimeout.toSeconds()
                                + " s and are not released. Check that a relay is running.");
            }
        });
        return stalls;
    }

    private static String describeUnserved(String name) {
        if (name.startsWith(SubscriptionRegistry.PENDING_BROKER_PREFIX)) {
            String topic = name.substring(SubscriptionRegistry.PENDING_BROKER_PREFIX.length());
            return "Topic " + topic
                    + " is stored as local, but an instance started without it in outbox.local-topics, so its events are"
                    + " retained. To send them to the broker, run \"remove local-topic\". To delete them, run \"remove subscription "
                    + name + " --discard-events\".";
        }
        if (name.startsWith(SubscriptionRegistry.BACKFILL_PREFIX)) {
            return "The backfill has not completed. If it was interrupted, run it again.";
        }
        return "Events are queued, and no running instance serves the subscription. "
                + (name.equals(OutboxAdmin.BROKER)
                        ? "Start the server, or an application with a sink and outbox.relay.enabled=true."
                        : "Start its application, or run \"remove subscription\" if the listener was deleted.");
    }
}
