package io.outbox.jdbc.micrometer;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.stream.LongStream;

/** The counters and timers of one subscription in this process. */
final class SubscriptionMeters {
    private static final Duration[] DELAY_BUCKETS = LongStream.of(
                    5, 10, 25, 50, 100, 250, 500, 1_000, 5_000, 30_000, 300_000, 3_600_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    final Counter published;
    final Counter delivered;
    final Counter failed;
    final Timer round;
    final Timer delay;

    SubscriptionMeters(MeterRegistry registry, Tags tags) {
        published = Counter.builder("outbox.published")
                .description("Events that this process has published")
                .tags(tags)
                .register(registry);
        delivered = Counter.builder("outbox.delivered")
                .description("Events that this process has delivered")
                .tags(tags)
                .register(registry);
        failed = Counter.builder("outbox.failed")
                .description("Delivery attempts after which an event was held or dead")
                .tags(tags)
                .register(registry);
        round = Timer.builder("outbox.round")
                .description("The duration of a round")
                .tags(tags)
                .register(registry);
        delay = Timer.builder("outbox.delivery.delay")
                .description("From entering the queue to delivery, for the first event of sampled rounds")
                .serviceLevelObjectives(DELAY_BUCKETS)
                .tags(tags)
                .register(registry);
    }
}
