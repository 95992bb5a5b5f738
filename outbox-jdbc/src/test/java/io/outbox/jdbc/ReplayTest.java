package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.generateNumbers;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxEvent;
import io.outbox.Replay;
import io.outbox.jdbc.settings.Retention;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ReplayTest {
    private static final Replay TO_BROKER = Replay.into(OutboxAdmin.BROKER);

    @AutoClose
    private final OutboxFixture fixture = new OutboxFixture(builder -> builder.retention(Retention.FOREVER));

    @Test
    void newGroupReceivesTopicHistoryInOrderWithOriginalIds() {
        SideEffectLog sideEffects = new SideEffectLog(fixture);
        fixture.outbox.listen(sideEffects.createListener("old"));
        List<UUID> ids = fixture.commitEvents("key", generateNumbers(50));
        fixture.runInTransaction(() -> fixture.publisher.publish("other", "key", "not an order"));
        fixture.drainQueue();
        sideEffects.awaitEntries("old", generateNumbers(50));

        fixture.outbox.listen(
                Listener.ofEvents("orders", "new", String.class, event -> sideEffects.addEntry("new", event.id())));
        assertThat(fixture.admin.replay(Replay.into("new:orders"))).isEqualTo(50);

        sideEffects.awaitEntries("new", ids.stream().map(UUID::toString).toArray(String[]::new));
        assertThat(sideEffects.getEntries("old")).hasSize(50);
        assertThat(fixture.drainQueue()).hasSize(51);
    }

    @Test
    void replayedEventEqualsOriginalAndIsNotAddedToHistoryAgain() {
        fixture.runInTransaction(() -> fixture.publisher.publish(OutboxEvent.to("orders")
                .key("key")
                .type("Placed")
                .header("tenant", "acme")
                .payload("bad at first")));
        fixture.drainQueue();

        assertThat(replayAndGetPayloads(TO_BROKER)).hasSize(1);
        // Replay again, this time through outbox_held.
        fixture.sink.rejectBadPayloads();
        fixture.admin.replay(TO_BROKER);
        waitUntil(() -> assertThat(fixture.getBrokerBacklog().dead()).isOne());
        fixture.sink.acceptAllRecords();
        fixture.admin.retryDead(OutboxAdmin.BROKER);
        fixture.drainQueue();

        assertThat(fixture.sink.deliveredRecords)
                .hasSize(3)
                .allSatisfy(record -> assertThat(record)
                        .usingRecursiveComparison()
                        .isEqualTo(fixture.sink.deliveredRecords.getFirst()));
        assertThat(replayAndGetPayloads(TO_BROKER)).hasSize(1);
    }

    @Test
    void replayFiltersByTopicKeyAndTime() throws InterruptedException {
        fixture.commitEvents("a", "early");
        Instant from = getInstantBetweenWrites();
        fixture.commitEvents("a", "middle");
        fixture.commitEvents("A", "other key");
        fixture.runInTransaction(() -> fixture.publisher.publish("other", "a", "other topic"));
        Instant until = getInstantBetweenWrites();
        fixture.commitEvents("a", "late");
        fixture.drainQueue();

        assertThat(replayAndGetPayloads(TO_BROKER.topic("other"))).containsExactly("other topic");
        assertThat(replayAndGetPayloads(TO_BROKER.topic("orders").key("a"))).containsExactly("early", "middle", "late");
        assertThat(replayAndGetPayloads(TO_BROKER.from(from).until(until)))
                .containsExactlyInAnyOrder("middle", "other key", "other topic");
        assertThat(replayAndGetPayloads(TO_BROKER.key("nobody"))).isEmpty();
    }

    @Test
    void largeReplayCommitsInBatchesAndExcludesEventsDeliveredAfterItsStart() {
        fixture.commitEvents("key", generateNumbers(25_000));
        fixture.drainQueue();
        fixture.sink.deliveredRecords.clear();
        List<Replay.Progress> progressReports = new ArrayList<>();

        long count = fixture.admin.replay(TO_BROKER, progress -> {
            progressReports.add(progress);
            fixture.commitEvents("live", "meanwhile");
            fixture.drainQueue();
            assertThat(fixture.sink.getPayloads("key")).hasSize((int) progress.replayed());
        });

        assertThat(count).isEqualTo(25_000);
        assertThat(progressReports).hasSizeGreaterThan(1).endsWith(new Replay.Progress(25_000, 1));
        assertThat(progressReports).extracting(Replay.Progress::fraction).isSorted();
        assertThat(fixture.sink.getPayloads("key")).isEqualTo(List.of(generateNumbers(25_000)));
        assertThat(fixture.sink.getPayloads("live")).hasSameSizeAs(progressReports);
    }

    @Test
    void erasedKeyIsNotReplayed() {
        fixture.commitEvents("erased", "personal");
        fixture.commitEvents("kept", "public");
        fixture.drainQueue();
        fixture.admin.erase("orders", "erased");

        assertThat(replayAndGetPayloads(TO_BROKER)).containsExactly("public");
    }

    @Test
    void localTopicIsNotReplayedToBroker() {
        SideEffectLog sideEffects = new SideEffectLog(fixture);
        fixture.outbox.listen(sideEffects.createListener("billing"));
        fixture.createInstance(builder -> builder.localTopics(List.of("orders")));
        fixture.commitEvents("key", "private");
        fixture.drainQueue();
        sideEffects.awaitEntries("billing", "private");

        assertThat(replayAndGetPayloads(TO_BROKER)).isEmpty();
        assertThatThrownBy(() -> fixture.admin.replay(TO_BROKER.topic("orders")))
                .hasMessageContaining("does not subscribe to the topic orders");
    }

    @Test
    void replayWithEmptyHistoryFailsAndNamesRetentionSetting() {
        assertThatThrownBy(() -> fixture.admin.replay(TO_BROKER)).hasMessageContaining("outbox.retention");
    }

    private List<String> replayAndGetPayloads(Replay replay) {
        int initialCount = fixture.sink.deliveredRecords.size();
        long count = fixture.admin.replay(replay);
        List<String> payloads = fixture.drainQueue();
        assertThat(payloads).hasSize(initialCount + (int) count);
        return payloads.subList(initialCount, payloads.size());
    }

    /** The test database runs on the same host, so it shares the JVM's clock. */
    private static Instant getInstantBetweenWrites() throws InterruptedException {
        Thread.sleep(2);
        Instant now = Instant.now();
        Thread.sleep(2);
        return now;
    }
}
