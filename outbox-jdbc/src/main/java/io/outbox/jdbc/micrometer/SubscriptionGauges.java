package io.outbox.jdbc.micrometer;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.outbox.Backlog;
import io.outbox.jdbc.OutboxStatus;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** The state of one subscription. */
record SubscriptionGauges(String subscription, Supplier<OutboxStatus> status) {
    void register(MeterRegistry registry, Tags tags) {
        Gauge.builder(
                        "outbox.backlog",
                        createBacklogReader(backlog -> backlog.queued() + backlog.held() + backlog.dead()))
                .description("Undelivered events: queued, held and dead")
                .tags(tags)
                .register(registry);
        Gauge.builder("outbox.held", createBacklogReader(Backlog::held))
                .description("Events that will be retried, and later events of their keys")
                .tags(tags)
                .register(registry);
        Gauge.builder("outbox.dead", createBacklogReader(Backlog::dead))
                .description("Events that have exhausted their attempts")
                .tags(tags)
                .register(registry);
        TimeGauge.builder(
                        "outbox.oldest.age",
                        createBacklogReader(backlog -> backlog.oldestAge().toMillis()),
                        TimeUnit.MILLISECONDS)
                .description("The age of the oldest undelivered event")
                .tags(tags)
                .register(registry);
        Gauge.builder("outbox.paused", createBacklogReader(backlog -> backlog.paused() ? 1 : 0))
                .description("1 while delivery is paused")
                .tags(tags)
                .register(registry);
        Gauge.builder("outbox.stalled", () -> status.get().stalls().containsKey(subscription) ? 1 : 0)
                .description(
                        "1 while events are due, and no instance serves the subscription or a lane does not advance")
                .tags(tags)
                .register(registry);
        Gauge.builder("outbox.outage", () -> status.get().outages().containsKey(subscription) ? 1 : 0)
                .description("1 while this process cannot reach the destination")
                .tags(tags)
                .register(registry);
    }

    /** Reports NaN if the backlog query failed, and 0 for a removed subscription. */
    private Supplier<Number> createBacklogReader(ToLongFunction<Backlog> extractor) {
        return () -> {
            OutboxStatus current = status.get();
            return current.error() != null
                    ? Double.NaN
                    : (double) current.backlog().stream()
                            .filter(backlog -> backlog.subscription().equals(subscription))
                            .mapToLong(extractor)
                            .sum();
        };
    }
}
