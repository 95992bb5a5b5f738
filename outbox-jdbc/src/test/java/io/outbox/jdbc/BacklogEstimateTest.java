package io.outbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.outbox.Backlog;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.internal.spi.JdbcCaptureContext;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BacklogEstimateTest {
    private static final int EVENT_COUNT = 2 * Backlog.EXACT_UP_TO;

    @Test
    void smallBacklogIsCountedExactly() {
        try (OutboxFixture fixture = new OutboxFixture(builder -> builder.subscribe("orders", "absent"))) {
            fixture.sink.rejectBadPayloads();
            fixture.commitEvents("a", "bad", "1", "2");
            fixture.outbox.startRelay();
            OutboxFixture.waitUntil(
                    () -> assertThat(fixture.getBrokerBacklog().dead()).isEqualTo(1));
            fixture.admin.pause(OutboxAdmin.BROKER);
            fixture.commitEvents("b", "3", "4", "5", "6");

            assertThat(fixture.admin.estimatedBacklog())
                    .usingRecursiveFieldByFieldElementComparatorIgnoringFields("oldestAge")
                    .containsExactly(
                            new Backlog("broker", true, 4, 2, 1, Duration.ZERO),
                            new Backlog("absent:orders", false, 7, 0, 0, Duration.ZERO));
        }
    }

    @Test
    @OnPostgreSql
    void exactCountAvoidsIndexScanWithStaleStatistics() {
        try (OutboxFixture fixture = new OutboxFixture(builder -> builder)) {
            fixture.commitEvents("a", "1");
            fixture.jdbc.execute("DELETE FROM io_outbox.outbox_event");
            fixture.jdbc.execute("VACUUM ANALYZE io_outbox.outbox_event");
            fixture.runInTransaction(() -> IntStream.range(0, 2000)
                    .forEach(i -> fixture.publisher.publish("orders", "k" + i, "x".repeat(256))));
            var context = (JdbcCaptureContext) fixture.outbox.captureContext();
            Supplier<Long> indexFetchCount = () -> context.transactions()
                    .jdbc()
                    .queryForObject(
                            "SELECT idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'outbox_event'",
                            Long.class);

            context.transactions().run(() -> {
                long initialFetchCount = indexFetchCount.get();
                assertThat(context.context()
                                .store()
                                .backlog()
                                .countBacklog()
                                .getFirst()
                                .queued())
                        .isEqualTo(2000);
                assertThat(indexFetchCount.get()).isEqualTo(initialFetchCount);
            });
        }
    }

    @Test
    void largeBacklogIsEstimatedWithinTenPercentAndSmallBacklogStaysExact() {
        try (OutboxFixture fixture = new OutboxFixture(builder -> builder.subscribe("rare", "absent"))) {
            fixture.sink.rejectBadPayloads();
            fixture.commitEvents("hot", "bad");
            fixture.jdbc.update(fixture.outbox
                    .captureContext()
                    .qualifySchema(
                            "UPDATE io_outbox.outbox_event SET published_at = published_at - INTERVAL '1' HOUR"));
            String payload = "x".repeat(500);
            fixture.runInTransaction(() -> IntStream.range(0, EVENT_COUNT)
                    .forEach(i -> fixture.publisher.publish(
                            i % 1000 == 0 ? "rare" : "orders", i % 5 == 0 ? "k" + i : "hot", payload)));

            List<Backlog> queued = fixture.admin.estimatedBacklog();
            assertThat(queued.getFirst().queued()).isCloseTo(EVENT_COUNT, withinPercentage(10));
            assertThat(queued.getFirst().oldestAge()).isGreaterThan(Duration.ofHours(1));
            assertThat(queued.getLast().queued()).isEqualTo(EVENT_COUNT / 1000);

            fixture.outbox.startRelay();
            OutboxFixture.waitUntil(() -> assertThat(fixture.getBrokerBacklog())
                    .extracting(Backlog::queued, Backlog::dead)
                    .containsExactly(0L, 1L));

            Backlog held = fixture.admin.estimatedBacklog().getFirst();
            assertThat(held.held()).isCloseTo(EVENT_COUNT * 4 / 5, withinPercentage(10));
            assertThat(held.dead()).isEqualTo(1);
            assertThat(held.oldestAge()).isGreaterThan(Duration.ofHours(1));
        }
    }
}
