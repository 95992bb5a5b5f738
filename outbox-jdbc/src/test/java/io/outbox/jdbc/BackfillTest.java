package io.outbox.jdbc;

import static io.outbox.OutboxAdmin.BROKER;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Backlog;
import io.outbox.Listener;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.Retention;
import io.outbox.testservers.TestDatabases;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BackfillTest {

    @AutoClose
    final OutboxFixture fixture = new OutboxFixture(builder -> builder.retention(Retention.FOREVER));

    final List<String> receivedPayloads = new CopyOnWriteArrayList<>();

    @Test
    void newGroupReceivesPastAndLiveEventsOnceAndInOrder() {
        fixture.createInstance(builder -> builder.subscribe("orders", "lagging"));
        fixture.sink.rejectBadPayloads();
        fixture.commitEvents("held", "bad", "follower");
        fixture.commitEvents(null, "keyless");
        fixture.runInTransaction(() -> fixture.publisher.publish("refunds", "key", "other topic"));
        fixture.commitEvents("key", OutboxFixture.generateNumbers(1200));
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(fixture.getBrokerBacklog())
                .extracting(Backlog::queued, Backlog::dead)
                .containsExactly(0L, 1L));

        int eventCount = publishDuring(1200, () -> fixture.admin.backfill("orders", "new"));
        fixture.outbox.listen(Listener.of("orders", "new", String.class, receivedPayloads::add));

        waitUntil(() -> assertThat(fixture.admin.backlog().getLast().queued()).isZero());
        assertThat(receivedPayloads)
                .filteredOn(payload -> payload.matches("\\d+"))
                .containsExactly(OutboxFixture.generateNumbers(eventCount));
        assertThat(receivedPayloads)
                .hasSize(eventCount + 3)
                .containsSubsequence("bad", "follower")
                .contains("keyless");
        assertThatThrownBy(() -> fixture.admin.backfill("orders", "new")).hasMessageContaining("already exists");
    }

    @Test
    void heldAndQueuedEventsThatAreNotInHistoryAreIncluded() {
        fixture.sink.rejectBadPayloads();
        fixture.commitEvents("key", "delivered", "bad");
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(fixture.getBrokerBacklog().dead()).isOne());
        fixture.admin.pause(BROKER);
        fixture.commitEvents("key", "queued");

        assertThat(fixture.admin.backfill("orders", "new")).isEqualTo(3);
        fixture.outbox.listen(Listener.of("orders", "new", String.class, receivedPayloads::add));

        waitUntil(() -> assertThat(receivedPayloads).containsExactly("delivered", "bad", "queued"));
    }

    @Test
    void interruptedBackfillBlocksTheGroupUntilItIsRepeated() {
        fixture.commitEvents("key", "event");
        fixture.admin.backfill("orders", "new");
        // The state before the last step, which renames the subscription.
        String name = "backfill/new:orders";
        Object storedName = TestDatabases.isPostgreSql() ? name : name.getBytes(UTF_8);
        fixture.jdbc.update(
                fixture.qualifySchema("UPDATE io_outbox.outbox_subscription SET name = ? WHERE id = 1"), storedName);

        assertThatThrownBy(() -> fixture.outbox.listen(Listener.of("orders", "new", String.class, _ -> {})))
                .hasMessageContaining("until its backfill has completed");
        assertThat(fixture.admin.backfill("orders", "new")).isOne();
        assertThat(fixture.admin.backlog()).extracting(Backlog::subscription).containsExactly(BROKER, "new:orders");
    }

    @Test
    void eventsOfRolledBackLocalTopicAreRetainedUntilTheOperatorSendsThem() {
        fixture.createInstance(builder -> builder.subscribe("orders", "billing").localTopics(List.of("orders")));
        fixture.commitEvents("key", "local");
        Outbox rolledBack = fixture.createInstance(
                builder -> builder.relay(RelaySettings.DEFAULTS.withTakeoverTime(Duration.ofSeconds(3))));
        rolledBack.listen(Listener.of("orders", "billing", String.class, receivedPayloads::add));
        rolledBack.startRelay();
        fixture.commitEvents("key", OutboxFixture.generateNumbers(1000));

        waitUntil(() -> assertThat(rolledBack.status().stalls().get("pending-broker/orders"))
                .contains("remove local-topic"));
        assertThat(fixture.sink.getPayloads()).isEmpty();
        int eventCount = publishDuring(
                1000, () -> assertThat(fixture.admin.removeLocalTopic("orders")).isTrue());

        waitUntil(() -> assertThat(fixture.sink.getPayloads()).hasSize(eventCount));
        assertThat(fixture.sink.getPayloads()).containsExactly(OutboxFixture.generateNumbers(eventCount));
        assertThat(fixture.admin.backlog()).extracting(Backlog::subscription).containsExactly(BROKER, "billing:orders");
    }

    @Test
    void nothingIsRetainedIfTheTopicIsInheritedOrDeclaredAgain() {
        fixture.createInstance(builder -> builder.subscribe("orders", "billing").localTopics(List.of("*")));

        fixture.createInstance(builder -> builder.inheritLocalTopics(true));
        assertThat(fixture.admin.backlog()).hasSize(2);
        fixture.createInstance(builder -> builder);
        assertThat(fixture.admin.backlog()).hasSize(3);
        fixture.createInstance(builder -> builder.localTopics(List.of("*")));
        assertThat(fixture.admin.backlog()).hasSize(2);
    }

    /** Commits consecutive numbers from {@code firstNumber} while {@code operation} runs, and returns the next number. */
    private int publishDuring(int firstNumber, Runnable operation) {
        AtomicInteger nextNumber = new AtomicInteger(firstNumber);
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> publisher = CompletableFuture.runAsync(
                () -> {
                    while (!done.get()) {
                        fixture.commitEvents("key", Integer.toString(nextNumber.getAndIncrement()));
                    }
                },
                Thread.ofVirtual()::start);
        try {
            operation.run();
        } finally {
            done.set(true);
            publisher.join();
        }
        return nextNumber.get();
    }
}
