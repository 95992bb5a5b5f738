package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.search.RequiredSearch;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.micrometer.OutboxMetrics;
import io.outbox.sink.Outcome;
import io.outbox.testservers.TestDatabases;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class MetricsTest {
    private final MeterRegistry registry = new SimpleMeterRegistry();

    @Test
    void countsCommittedEventsAndOutcomesPerSubscription() {
        try (OutboxFixture fixture = new OutboxFixture()) {
            fixture.outbox.listen(Listener.of("orders", "billing", String.class, _ -> {}));
            new OutboxMetrics(fixture.outbox).bindTo(registry);
            fixture.sink.rejectBadPayloads();
            fixture.commitEvents("a", "1", "2");
            fixture.commitEvents("b", "bad", "behind");
            fixture.transactionTemplate.executeWithoutResult(status -> {
                fixture.publisher.publish("orders", "a", "rolled back");
                status.setRollbackOnly();
            });
            fixture.runInTransaction(() -> fixture.publisher.publish("other", "a", "3"));

            assertThat(findBrokerMeter("outbox.published").counter().count()).isEqualTo(5);
            assertThat(findMeter("outbox.published", "billing:orders").counter().count())
                    .isEqualTo(4);
            waitUntil(() -> assertThat(findBrokerMeter("outbox.backlog").gauge().value())
                    .isEqualTo(5));

            fixture.outbox.startRelay();
            waitUntil(() -> {
                assertThat(findBrokerMeter("outbox.dead").gauge().value()).isEqualTo(1);
                assertThat(findBrokerMeter("outbox.held").gauge().value()).isEqualTo(1);
                assertThat(findBrokerMeter("outbox.backlog").gauge().value()).isEqualTo(2);
                assertThat(findBrokerMeter("outbox.delivered").counter().count())
                        .isEqualTo(3);
                assertThat(findBrokerMeter("outbox.failed").counter().count())
                        .isEqualTo(OutboxFixture.FAST_RETRY.maxAttempts());
                assertThat(findMeter("outbox.delivered", "billing:orders")
                                .counter()
                                .count())
                        .isEqualTo(4);
            });
            assertThat(findBrokerMeter("outbox.round").timer().count()).isPositive();
            assertThat(registry.getMeters())
                    .map(Meter::getId)
                    .flatMap(Meter.Id::getTags)
                    .filteredOn(tag -> !tag.getKey().equals("le"))
                    .containsOnly(
                            Tag.of("outbox", "default"),
                            Tag.of("subscription", "broker"),
                            Tag.of("subscription", "billing:orders"));
        }
    }

    @Test
    void ageAndDelayAreComputedFromDatabaseTimestamps() {
        try (OutboxFixture fixture = new OutboxFixture()) {
            fixture.commitEvents("a", "old");
            fixture.jdbc.update(fixture.outbox
                    .captureContext()
                    .qualifySchema(
                            "UPDATE io_outbox.outbox_event SET published_at = published_at - INTERVAL '1' HOUR"));
            new OutboxMetrics(fixture.outbox).bindTo(registry);
            waitUntil(() -> assertThat(
                            findBrokerMeter("outbox.oldest.age").timeGauge().value(SECONDS))
                    .isBetween(3600d, 3700d));

            fixture.drainQueue();

            waitUntil(() -> assertThat(
                            findBrokerMeter("outbox.delivery.delay").timer().max(SECONDS))
                    .isBetween(3600d, 3700d));
            waitUntil(() -> assertThat(
                            findBrokerMeter("outbox.oldest.age").timeGauge().value(SECONDS))
                    .isZero());
        }
    }

    @Test
    void subscriptionRegisteredByAnotherProcessHasGauges() {
        try (OutboxFixture fixture = new OutboxFixture()) {
            new OutboxMetrics(fixture.outbox).bindTo(registry);
            fixture.createInstance(builder -> builder.subscribe("orders", "absent"));
            fixture.commitEvents("a", "1");

            waitUntil(() -> {
                assertThat(findBrokerMeter("outbox.backlog").gauge().value()).isEqualTo(1);
                assertThat(findMeter("outbox.backlog", "absent:orders").gauge().value())
                        .isEqualTo(1);
            });
        }
    }

    @Test
    void gaugesReportOutageAndPause() {
        try (OutboxFixture fixture = new OutboxFixture()) {
            new OutboxMetrics(fixture.outbox).bindTo(registry);
            fixture.sink.outcomeFunction = _ -> new Outcome.Unavailable("no route");
            fixture.commitEvents("a", "1");
            fixture.outbox.startRelay();
            waitUntil(() ->
                    assertThat(findBrokerMeter("outbox.outage").gauge().value()).isEqualTo(1));
            assertThat(fixture.outbox.status().outages()).containsEntry("broker", "no route");

            fixture.sink.acceptAllRecords();
            waitUntil(() ->
                    assertThat(findBrokerMeter("outbox.outage").gauge().value()).isZero());
            fixture.admin.pause(OutboxAdmin.BROKER);
            waitUntil(() ->
                    assertThat(findBrokerMeter("outbox.paused").gauge().value()).isEqualTo(1));
        }
    }

    @Test
    void backlogGaugeReturnsNanWithoutBlockingWhenNoConnectionIsAvailable() throws SQLException {
        try (OutboxFixture fixture = new OutboxFixture(
                TestDatabases.newDatabase(),
                pool -> {
                    pool.setMaximumPoolSize(1);
                    pool.setConnectionTimeout(0);
                },
                builder -> builder)) {
            try (Connection onlyConnection = fixture.beginTransaction()) {
                new OutboxMetrics(fixture.outbox).bindTo(registry);
                assertThat(findBrokerMeter("outbox.backlog").gauge().value()).isNaN();
                assertThat(onlyConnection.isClosed()).isFalse();
            }
            waitUntil(() -> assertThat(findBrokerMeter("outbox.backlog").gauge().value())
                    .isZero());

            fixture.pool.close();
            waitUntil(() -> assertThat(findBrokerMeter("outbox.backlog").gauge().value())
                    .isNaN());
        }
    }

    private RequiredSearch findBrokerMeter(String name) {
        return findMeter(name, OutboxAdmin.BROKER);
    }

    private RequiredSearch findMeter(String name, String subscription) {
        return registry.get(name).tag("subscription", subscription);
    }
}
