package io.outbox.jdbc.micrometer;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.outbox.Backlog;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.OutboxObserver;
import io.outbox.jdbc.OutboxStatus;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps meters for each subscription, including those that no process serves, whose backlog grows. */
final class MicrometerOutboxObserver implements OutboxObserver {
    private final MeterRegistry registry;
    private final String outbox;
    private final Supplier<OutboxStatus> statusSupplier;
    private final Map<String, SubscriptionMeters> subscriptions = new ConcurrentHashMap<>();

    private volatile @Nullable List<Backlog> lastBacklog;

    MicrometerOutboxObserver(MeterRegistry registry, String outbox, Supplier<OutboxStatus> statusSupplier) {
        this.registry = registry;
        this.outbox = outbox;
        this.statusSupplier = statusSupplier;
        getOrRegisterMeters(OutboxAdmin.BROKER);
        readStatus();
        Gauge.builder("outbox.failing.tasks", this::countFailingTasks)
                .description("Periodic tasks that are failing or stalled, such as the release of delayed events")
                .tags("outbox", outbox)
                .register(registry);
    }

    private long countFailingTasks() {
        OutboxStatus status = readStatus();
        return Stream.concat(status.outages().keySet().stream(), status.stalls().keySet().stream())
                .distinct()
                .filter(name -> !subscriptions.containsKey(name))
                .count();
    }

    @Override
    public void onPublished(String subscription, int events) {
        getOrRegisterMeters(subscription).published.increment(events);
    }

    @Override
    public void onRound(String subscription, int delivered, int failed, Duration time) {
        SubscriptionMeters meters = getOrRegisterMeters(subscription);
        meters.delivered.increment(delivered);
        meters.failed.increment(failed);
        meters.round.record(time);
    }

    @Override
    public void onDeliveryDelay(String subscription, Duration delay) {
        getOrRegisterMeters(subscription).delay.record(delay);
    }

    /** Also registers the meters of new subscriptions. */
    @SuppressWarnings("ReferenceEquality") // Each read of the database gives a new list.
    private OutboxStatus readStatus() {
        OutboxStatus status = statusSupplier.get();
        if (status.backlog() != lastBacklog) {
            lastBacklog = status.backlog();
            status.backlog().forEach(backlog -> getOrRegisterMeters(backlog.subscription()));
        }
        return status;
    }

    private SubscriptionMeters getOrRegisterMeters(String subscription) {
        SubscriptionMeters meters = subscriptions.get(subscription);
        if (meters == null) {
            // Not computeIfAbsent: a registry may read a gauge while it registers it. Registering twice is harmless.
            Tags tags = Tags.of("outbox", outbox, "subscription", subscription);
            meters = new SubscriptionMeters(registry, tags);
            if (subscriptions.putIfAbsent(subscription, meters) == null) {
                new SubscriptionGauges(subscription, this::readStatus).register(registry, tags);
            }
        }
        return meters;
    }
}
