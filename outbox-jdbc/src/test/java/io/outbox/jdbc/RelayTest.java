package io.outbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.Retention;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.TransactionDefinition;

class RelayTest {

    @Test
    void aCommitWakesTheRelayOfItsProcess() {
        CompletableFuture<Void> pollerBlocked = new CompletableFuture<>();
        CompletableFuture<Void> releasePoller = new CompletableFuture<>();
        try (OutboxFixture fixture = new OutboxFixture(builder -> builder.around(transaction -> () -> {
            if (Thread.currentThread().getName().equals("outbox-poller")) {
                pollerBlocked.complete(null);
                releasePoller.join();
            }
            transaction.run();
        }))) {
            fixture.outbox.startRelay();
            OutboxFixture.waitUntil(() -> assertThat(pollerBlocked).isDone());

            fixture.commitEvents("k", "announced");

            OutboxFixture.waitUntil(() -> assertThat(fixture.sink.getPayloads()).containsExactly("announced"));
            releasePoller.complete(null);
        }
    }

    @Test
    void failedSendIsRetriedWithoutHoldingEvents() {
        try (OutboxFixture fixture = new OutboxFixture()) {
            List<Long> heldCountPerRound = new CopyOnWriteArrayList<>();
            fixture.sink.beforeDelivery = records -> heldCountPerRound.add(fixture.countRows("io_outbox.outbox_held"));
            AtomicInteger callCount = new AtomicInteger();
            fixture.sink.outcomeFunction = record -> switch (callCount.incrementAndGet()) {
                case 1 -> throw new IllegalStateException("the sink is broken");
                case 2 -> new Outcome.Unavailable("no broker");
                case 3 -> Outcome.UNSENT;
                default -> Outcome.DELIVERED;
            };
            fixture.commitEvents("k", "1", "2");

            assertThat(fixture.drainQueue()).containsExactly("1", "2");
            assertThat(heldCountPerRound).containsOnly(0L);
        }
    }

    @Test
    void roundRespectsByteLimitButClaimsAtLeastOneEvent() {
        try (OutboxFixture fixture =
                new OutboxFixture(builder -> builder.relay(RelaySettings.DEFAULTS.withBatchBytes(100_000)))) {
            List<Integer> bytesPerRound = new CopyOnWriteArrayList<>();
            fixture.sink.beforeDelivery = records -> bytesPerRound.add(
                    records.stream().mapToInt(record -> record.payload().length).sum());
            List<String> payloads = IntStream.range(0, 30)
                    .mapToObj(i -> i + " ".repeat(i == 7 ? 300_000 : i % 3 * 20_000))
                    .toList();
            fixture.commitEvents("k", payloads.toArray(String[]::new));

            assertThat(fixture.drainQueue()).isEqualTo(payloads);
            assertThat(bytesPerRound).filteredOn(bytes -> bytes > 100_000).containsExactly(300_001);
        }
    }

    @Test
    void laneWithLargeBacklogDoesNotStarveOtherLanes() {
        try (OutboxFixture fixture = new OutboxFixture(
                builder -> builder.relay(RelaySettings.DEFAULTS.withWorkers(1).withBatchSize(20)))) {
            fixture.commitEvents("deep", OutboxFixture.generateNumbers(2000));
            fixture.sink.beforeDelivery = records -> {
                if (fixture.sink.deliveredRecords.size() >= 200 && fixture.sink.deliveredRecords.size() < 220) {
                    fixture.runInTransaction(
                            TransactionDefinition.PROPAGATION_REQUIRES_NEW,
                            status -> fixture.publisher.publish("orders", "other", "late"));
                }
            };

            assertThat(fixture.drainQueue().indexOf("late")).isBetween(200, 300);
        }
    }

    @Test
    void stopWaitsForRunningRoundAndRelayCanRestart() {
        try (OutboxFixture fixture = new OutboxFixture()) {
            CountDownLatch sending = new CountDownLatch(1);
            Outbox slow = fixture.createInstance(builder -> builder.sink((records, timeout) -> {
                sending.countDown();
                Thread.sleep(300);
                return fixture.sink.deliver(records, timeout);
            }));
            fixture.commitEvents("k", "1");
            slow.startRelay();
            OutboxFixture.waitUntil(() -> assertThat(sending.getCount()).isZero());

            slow.stopRelay();
            assertThat(fixture.getBrokerBacklog().queued()).isZero();
            assertThat(Thread.getAllStackTraces().keySet())
                    .noneMatch(thread -> thread.getName().startsWith("outbox-"));

            fixture.commitEvents("k", "2");
            slow.startRelay();
            OutboxFixture.waitUntil(() -> assertThat(fixture.sink.getPayloads()).containsExactly("1", "2"));
        }
    }

    @Test
    void stopInterruptsBlockedSink() {
        try (OutboxFixture fixture = new OutboxFixture()) {
            CountDownLatch sending = new CountDownLatch(1);
            Outbox blockedInstance = fixture.createInstance(builder -> builder.sink((records, timeout) -> {
                sending.countDown();
                Thread.sleep(Duration.ofHours(1));
                return List.of();
            }));
            fixture.commitEvents("k", "1");
            blockedInstance.startRelay();
            OutboxFixture.waitUntil(() -> assertThat(sending.getCount()).isZero());

            blockedInstance.stopRelay();

            assertThat(fixture.drainQueue()).containsExactly("1");
        }
    }

    @Test
    void deliveredEventsAreDeletedByDefault() {
        try (OutboxFixture fixture = new OutboxFixture()) {
            fixture.commitEvents("k", "1", "2");
            fixture.drainQueue();

            assertThat(fixture.countRows("io_outbox.outbox_history")).isZero();
        }
    }

    @Test
    void historyRetainsDeliveredEventsUntilRetentionExpires() {
        try (OutboxFixture fixture =
                new OutboxFixture(builder -> builder.retention(Retention.of(Duration.ofHours(1))))) {
            fixture.commitEvents("old", OutboxFixture.generateNumbers(5000));
            UUID recentId = fixture.commitEvents("young", "kept").getFirst();
            fixture.drainQueue();
            assertThat(fixture.countRows("io_outbox.outbox_history")).isEqualTo(5001);

            fixture.jdbc.update(fixture.qualifySchema(
                    "UPDATE io_outbox.outbox_history SET processed_at = processed_at - INTERVAL '61' MINUTE WHERE "
                            + TestSqlDialect.selectByDatabase("key", "`key`", "UTF8TOSTRING(`key`)") + " = 'old'"));

            OutboxFixture.waitUntil(() -> assertThat(fixture.jdbc.queryForList(
                            fixture.qualifySchema("SELECT id FROM io_outbox.outbox_history"), String.class))
                    .containsExactly(recentId.toString()));
        }
    }
}
