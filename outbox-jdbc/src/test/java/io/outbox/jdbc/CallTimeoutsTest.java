package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.generateNumbers;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.HeldEvent;
import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.settings.ListenerSettings;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.TransactionDefinition;

/** Listeners and sinks that do not return. With the shortest takeover time, a call times out after two seconds. */
class CallTimeoutsTest {

    private static final String BILLING = "billing:orders";
    private static final int KEY_COUNT = 40;

    @AutoClose
    private final OutboxFixture fixture =
            new OutboxFixture(builder -> builder.relay(RelaySettings.DEFAULTS.withTakeoverTime(Duration.ofSeconds(3)))
                    .retry(new RetrySettings(1000, Duration.ofMillis(5), Duration.ofMillis(20))));

    private final SideEffectLog sideEffects = new SideEffectLog(fixture);
    private final CompletableFuture<Void> release = new CompletableFuture<>();
    private final AtomicInteger hungCallCount = new AtomicInteger();

    @AfterEach
    void releaseHungCalls() {
        release.complete(null);
    }

    @Test
    void aListenerThatIgnoresInterruptsHoldsOnlyItsKeyAndReleasesItsConnection() {
        fixture.outbox.listen(Listener.ofEvents("orders", "billing", String.class, event -> {
            sideEffects.addEntry(event.key().equals("hung") ? "hung" : "other", event.payload());
            if (event.key().equals("hung") && !release.isDone()) {
                hungCallCount.incrementAndGet();
                release.join();
            }
        }));
        fixture.commitEvents("hung", "0", "1");
        commitOtherKeys();
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(sideEffects.getEntries("other")).hasSize(KEY_COUNT));
        waitUntil(() ->
                assertThat(readHeldErrors(BILLING)).singleElement().asString().contains("still running"));
        waitUntil(() -> assertThat(fixture.pool.getHikariPoolMXBean().getActiveConnections())
                .isZero());
        assertThat(hungCallCount).hasValue(1);
        assertThat(sideEffects.getEntries("hung")).isEmpty();

        release.complete(null);
        sideEffects.awaitEntries("hung", "0", "1");
    }

    @Test
    void hungCallsDoNotUseUpTheWorkers() {
        Outbox instance = fixture.createInstance(builder -> builder.listeners(new ListenerSettings(1, 500))
                .relay(RelaySettings.DEFAULTS.withTakeoverTime(Duration.ofSeconds(3))));
        instance.listen(Listener.ofEvents("orders", "billing", String.class, event -> {
            if (event.key().equals("hung")) {
                hungCallCount.incrementAndGet();
                release.join();
            }
            sideEffects.addEntry("other", event.payload());
        }));
        fixture.commitEvents("hung", "0");
        instance.startRelay();
        waitUntil(() -> assertThat(hungCallCount).hasValue(1));

        commitOtherKeys();

        waitUntil(() -> assertThat(sideEffects.getEntries("other")).hasSize(KEY_COUNT));
    }

    @Test
    @OnServer
    void aLongStatementIsEndedOnTheServerAndCountsAnAttempt() {
        Outbox instance = fixture.createInstance(
                builder -> builder.retry(new RetrySettings(1, Duration.ofMillis(5), Duration.ofMillis(20)))
                        .relay(RelaySettings.DEFAULTS.withTakeoverTime(Duration.ofSeconds(3))));
        instance.listen(Listener.of(
                "orders",
                "billing",
                String.class,
                _ -> fixture.jdbc.execute(
                        TestSqlDialect.selectByDatabase("SELECT pg_sleep(3600)", "SELECT sleep(3600)"))));
        fixture.commitEvents("slow", "0");
        instance.startRelay();

        waitUntil(() -> assertThat(fixture.admin.dead(BILLING, null, 10).events())
                .singleElement()
                .extracting(HeldEvent::error)
                .asString()
                .contains("timed out after 2000 ms"));
    }

    @Test
    void eventsThatDeadlockOnlyInOneBatchAreDeliveredOneByOne() {
        fixture.jdbc.execute("CREATE TABLE total (id integer PRIMARY KEY, amount integer)");
        fixture.jdbc.update("INSERT INTO total VALUES (0, 0)");
        fixture.outbox.listen(Listener.of("orders", "billing", String.class, payload -> {
            fixture.runInTransaction(
                    TransactionDefinition.PROPAGATION_REQUIRES_NEW,
                    _ -> fixture.jdbc.update("UPDATE total SET amount = amount + 1 WHERE id = 0"));
            fixture.jdbc.update("UPDATE total SET amount = amount + 1 WHERE id = 0");
            sideEffects.addEntry("billing", payload);
        }));
        fixture.commitEvents("key", generateNumbers(50));
        fixture.outbox.startRelay();

        // One timeout for each event would exceed the test's own.
        sideEffects.awaitEntries("billing", generateNumbers(50));
    }

    @Test
    void aSinkThatHangsOnOneEventHoldsOnlyItsKey() {
        fixture.sink.beforeDelivery = records -> {
            if (records.stream().anyMatch(record -> "hung".equals(RecordingSink.decodeUtf8(record.key())))) {
                while (!release.isDone() && !Thread.currentThread().isInterrupted()) {
                    LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
                }
            }
        };
        fixture.sink.outcomeFunction = _ -> Thread.currentThread().isInterrupted() ? Outcome.UNSENT : Outcome.DELIVERED;
        fixture.commitEvents("hung", "0", "1");
        IntStream.range(0, 10).forEach(key -> fixture.commitEvents("key" + key, "other"));
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(fixture.sink.getPayloads()).hasSize(10).containsOnly("other"));
        waitUntil(() -> assertThat(readHeldErrors(OutboxAdmin.BROKER))
                .singleElement()
                .asString()
                .contains("timed out"));

        release.complete(null);
        waitUntil(() -> assertThat(fixture.sink.getPayloads("hung")).containsExactly("0", "1"));
    }

    @Test
    void aSinkThatIgnoresInterruptsIsNotCalledAgainForTheSameKey() {
        fixture.sink.beforeDelivery = records -> {
            if (records.stream().anyMatch(record -> "hung".equals(RecordingSink.decodeUtf8(record.key())))) {
                hungCallCount.incrementAndGet();
                release.join();
            }
        };
        fixture.commitEvents("hung", "0");
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(hungCallCount).hasValue(1));

        commitOtherKeys();

        waitUntil(() -> assertThat(fixture.sink.deliveredRecords).hasSize(KEY_COUNT));
        waitUntil(() -> assertThat(readHeldErrors(OutboxAdmin.BROKER))
                .singleElement()
                .asString()
                .contains("still running"));
        assertThat(hungCallCount).hasValue(1);
    }

    /** More keys than lanes, so that some share the lane of the hung call. */
    private void commitOtherKeys() {
        fixture.runInTransaction(() -> IntStream.range(0, KEY_COUNT)
                .forEach(key -> fixture.publisher.publish("orders", "key" + key, "other")));
    }

    private List<String> readHeldErrors(String subscription) {
        return fixture.admin.held(subscription, null, 100).events().stream()
                .map(HeldEvent::error)
                .toList();
    }
}
