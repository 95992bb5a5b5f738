package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.runConcurrently;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Backlog;
import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxEvent;
import io.outbox.OutboxPublisher;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SubscriptionsTest {
    @AutoClose
    private final OutboxFixture fixture = new OutboxFixture();

    private final SideEffectLog sideEffects = new SideEffectLog(fixture);

    @Test
    void localTopicIsDeliveredOnlyToListeners() {
        Outbox local = fixture.createInstance(builder -> builder.localTopics(List.of("orders")));
        local.listen(sideEffects.createListener("billing"));
        local.startRelay();
        fixture.commitEvents("key", "local");
        fixture.runInTransaction(() -> fixture.publisher.publish("other", "key", "public"));

        sideEffects.awaitEntries("billing", "local");
        assertThat(fixture.drainQueue()).containsExactly("public");
    }

    @Test
    void sinkIsOptionalWhenAllTopicsAreLocal() {
        try (Outbox local =
                Outbox.builder(fixture.pool).localTopics(List.of("*")).build()) {
            local.listen(sideEffects.createListener("billing"));
            local.startRelay();
            fixture.runInTransaction(() -> local.publisher().publish("orders", "key", "local"));

            sideEffects.awaitEntries("billing", "local");
            assertThat(fixture.getBrokerBacklog().queued()).isZero();
        }
    }

    @Test
    void localTopicWithoutListenerFailsTransactionEvenWithStaleRoutingTable() {
        Outbox configuredInstance = fixture.createInstance(builder -> builder.localTopics(List.of("orders")));

        for (OutboxPublisher publisher : List.of(configuredInstance.publisher(), fixture.publisher)) {
            assertThatThrownBy(() -> fixture.runInTransaction(() -> {
                        sideEffects.addEntry("shop", "order");
                        publisher.publish("orders", "key", "unroutable");
                    }))
                    .hasMessageContaining("has no listener");
        }
        assertThat(sideEffects.getEntries("shop")).isEmpty();

        assertThat(fixture.admin.removeLocalTopic("orders")).isTrue();
        assertThat(fixture.admin.localTopics()).isEmpty();
        fixture.runInTransaction(() -> configuredInstance.publisher().publish("orders", "key", "public"));
        assertThat(fixture.drainQueue()).containsExactly("public");
    }

    @Test
    void eventsAreRetainedUntilInstanceWithListenerStarts() {
        fixture.outbox.startRelay();
        try (Outbox rolledBack = fixture.createInstance(builder -> builder)) {
            rolledBack.listen(sideEffects.createListener("billing"));
        }
        fixture.commitEvents("key", "first");
        fixture.createInstance(builder -> builder).startRelay();
        fixture.commitEvents("key", "second");
        waitUntil(() -> assertThat(fixture.sink.getPayloads()).containsExactly("first", "second"));

        Outbox deployed = fixture.createInstance(builder -> builder);
        deployed.listen(sideEffects.createListener("billing"));
        deployed.startRelay();
        sideEffects.awaitEntries("billing", "first", "second");
    }

    @Test
    void concurrentRegistrationCreatesOneSubscriptionPerGroup() {
        List<Outbox> instances = Stream.generate(() -> fixture.createInstance(builder -> builder))
                .limit(4)
                .toList();
        runConcurrently(4, i -> {
            instances.get(i).listen(sideEffects.createListener("billing"));
            instances.get(i).listen(sideEffects.createListener("own" + i));
        });

        assertThat(fixture.admin.backlog())
                .extracting(Backlog::subscription)
                .hasSize(6)
                .doesNotHaveDuplicates();
    }

    @Test
    void listenersRunWhenRelayIsDisabled() {
        Outbox listenerOnlyInstance = fixture.createInstance(builder -> builder.relayEnabled(false));
        listenerOnlyInstance.listen(sideEffects.createListener("billing"));
        listenerOnlyInstance.startRelay();
        fixture.commitEvents("key", "order");

        sideEffects.awaitEntries("billing", "order");
        assertThat(fixture.getBrokerBacklog().queued()).isOne();
    }

    @Test
    void removingSubscriptionDeletesItsEventsIncludingThoseOfOpenTransactions() throws SQLException {
        Outbox failingInstance = fixture.createInstance(builder -> builder.relayEnabled(false));
        failingInstance.listen(Listener.of("orders", "billing", String.class, payload -> {
            throw new IllegalStateException();
        }));
        failingInstance.startRelay();
        fixture.commitEvents("key", "dead", "held");
        waitUntil(() -> assertThat(fixture.admin.dead("billing:orders", null, 1).events())
                .hasSize(1));
        failingInstance.close();
        fixture.commitEvents("other", "queued");

        try (Connection openTransaction = fixture.beginTransaction()) {
            fixture.publisher.publish(openTransaction, OutboxEvent.to("orders").payload("late"));
            fixture.admin.removeSubscription("billing:orders");
            openTransaction.commit();
        }

        assertThat(fixture.admin.backlog()).extracting(Backlog::subscription).containsExactly(OutboxAdmin.BROKER);
        assertThat(fixture.drainQueue()).hasSize(4);
        waitUntil(() -> assertThat(Stream.of("event", "held", "held_key")
                        .map(tableSuffix -> fixture.countRows("io_outbox.outbox_" + tableSuffix)))
                .containsOnly(0L));

        fixture.outbox.listen(sideEffects.createListener("billing"));
        fixture.commitEvents("key", "resubscribed");
        sideEffects.awaitEntries("billing", "resubscribed");
    }

    @Test
    void onlyListenerSubscriptionsCanBeRemoved() {
        assertThatThrownBy(() -> fixture.admin.removeSubscription(OutboxAdmin.BROKER))
                .hasMessageContaining("outbox.local-topics");
        assertThatThrownBy(() -> fixture.admin.removeSubscription("nobody:orders"))
                .hasMessageContaining("no subscription \"nobody:orders\"");
    }
}
