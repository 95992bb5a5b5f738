package io.outbox.jdbc;

import static io.outbox.OutboxAdmin.BROKER;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.outbox.Listener;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.micrometer.OutboxMetrics;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.sink.Outcome;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class StallDetectionTest {

    private static final String BILLING = "billing:orders";

    @AutoClose
    final OutboxFixture fixture =
            new OutboxFixture(builder -> builder.relay(RelaySettings.DEFAULTS.withTakeoverTime(Duration.ofSeconds(3))));

    @AutoClose
    final LogCapture log = new LogCapture();

    final SimpleMeterRegistry registry = new SimpleMeterRegistry();

    @Test
    void servedSubscriptionCannotBeRemoved() {
        Outbox application = startListener();

        assertThatThrownBy(() -> fixture.admin.removeSubscription(BILLING))
                .hasMessageContaining("served by " + ProcessHandle.current().pid() + "@");

        application.stopRelay();
        assertThat(fixture.outbox.diagnostics().getActivity().get(BILLING).lastServedAge())
                .isNotNull();
        fixture.admin.removeSubscription(BILLING);

        application.startRelay();
        waitUntil(() -> assertThat(application.status().stalls().get(BILLING)).contains("was removed"));
    }

    @Test
    void deliveryWithoutHeartbeatCountsAsServedUntilItIsOld() {
        Outbox application = startListener();
        fixture.commitEvents("key", "event");
        waitUntil(
                () -> assertThat(application.diagnostics().getDeliveryCounts()).containsKey(BILLING));
        application.stopRelay();
        execute("DELETE FROM io_outbox.outbox_instance");

        assertThatThrownBy(() -> fixture.admin.removeSubscription(BILLING)).hasMessageContaining("without heartbeat");

        execute("UPDATE io_outbox.outbox_tally SET delivered_at = '2020-01-01 00:00:00'");
        fixture.admin.removeSubscription(BILLING);
    }

    @Test
    void heartbeatOfKilledInstanceExpiresAndIsDeletedOnceSuperseded() {
        startListener().stopRelay();
        execute("UPDATE io_outbox.outbox_instance SET stopped = false, heartbeat_at = '2020-01-01 00:00:00'");
        assertThat(fixture.outbox.diagnostics().getActivity().get(BILLING).instances())
                .isEmpty();

        startListener();

        waitUntil(
                () -> assertThat(fixture.countRows("io_outbox.outbox_instance")).isOne());
        assertThat(fixture.outbox.diagnostics().getActivity().get(BILLING).instances())
                .hasSize(1);
    }

    @Test
    void unservedSubscriptionsAreStalledUntilAnInstanceServesThem() {
        new OutboxMetrics(fixture.outbox).bindTo(registry);
        fixture.createInstance(builder -> builder.subscribe("orders", "billing"));
        fixture.commitEvents("key", "event");
        execute("UPDATE io_outbox.outbox_event SET published_at = '2020-01-01 00:00:00'");

        waitUntil(() -> assertThat(fixture.outbox.status().stalls()).containsOnlyKeys(BROKER, BILLING));
        assertThat(registry.get("outbox.failing.tasks").gauge().value()).isZero();
        assertThat(registry.get("outbox.stalled")
                        .tag("subscription", BILLING)
                        .gauge()
                        .value())
                .isOne();

        assertThat(log.findLines(BILLING + " is stalled")).hasSize(1);

        startListener();
        waitUntil(() -> assertThat(fixture.outbox.status().stalls()).isEmpty());
    }

    @Test
    void lockedLaneIsReportedToOtherProcesses() throws SQLException {
        fixture.commitEvents("key", "event");
        int lane = fixture.jdbc.queryForObject(
                fixture.qualifySchema("SELECT lane FROM io_outbox.outbox_event"), Integer.class);
        try (Connection connection = fixture.beginTransaction()) {
            String lock = fixture.qualifySchema(
                    "SELECT 1 FROM io_outbox.outbox_lane WHERE subscription = 0 AND lane = " + lane + " FOR UPDATE");
            connection.createStatement().execute(lock);
            fixture.outbox.startRelay();

            waitUntil(() -> {
                // An idle session would be terminated.
                connection.createStatement().execute(lock);
                assertThat(fixture.outbox.diagnostics().findDeliveryProblems().get(BROKER))
                        .contains("Lane " + lane + " has not advanced");
            });
            connection.rollback();
        }
        waitUntil(() -> assertThat(fixture.outbox.status().stalls()).isEmpty());
    }

    @Test
    void outageIsReportedToOtherProcesses() {
        fixture.sink.outcomeFunction = _ -> new Outcome.Unavailable("connection refused €");
        fixture.commitEvents("key", "event");
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(
                        fixture.outbox.diagnostics().findDeliveryProblems().get(BROKER))
                .contains("connection refused €"));
    }

    @Test
    void overdueDelayedEventsAreAFailingTask() {
        new OutboxMetrics(fixture.outbox).bindTo(registry);
        fixture.runInTransaction(() -> fixture.publisher.publish(OutboxEvent.to("orders")
                .payload("event")
                .deliverAt(Instant.now().plusSeconds(3600))));
        assertThat(fixture.outbox.diagnostics().findDeliveryProblems()).isEmpty();

        execute("UPDATE io_outbox.outbox_delayed SET due_at = '2020-01-01 00:00:00'");
        waitUntil(() ->
                assertThat(registry.get("outbox.failing.tasks").gauge().value()).isOne());
        waitUntil(() -> assertThat(fixture.outbox.status().stalls().get("delayed-events"))
                .contains("orders", "not released"));

        fixture.createInstance(builder -> builder.localTopics(List.of("orders")))
                .startRelay();
        waitUntil(() -> assertThat(fixture.outbox.status().stalls().get("delayed-events"))
                .contains("has no listener"));
    }

    private Outbox startListener() {
        Outbox application = fixture.createInstance(builder -> builder);
        application.listen(Listener.of("orders", "billing", String.class, _ -> {}));
        application.startRelay();
        return application;
    }

    private void execute(String statement) {
        fixture.jdbc.update(fixture.qualifySchema(statement));
    }
}
