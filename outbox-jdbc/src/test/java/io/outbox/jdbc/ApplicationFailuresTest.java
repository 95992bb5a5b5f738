package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.generateNumbers;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.DestinationUnavailableException;
import io.outbox.Listener;
import io.outbox.NonRetryableEventException;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.testservers.TestDatabases;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Listeners, sinks, observers and periodic tasks that throw. */
class ApplicationFailuresTest {

    private static final String BILLING = "billing:orders";

    @AutoClose
    private final LogCapture log = new LogCapture();

    @AutoClose
    private final OutboxFixture fixture = new OutboxFixture(
            builder -> builder.retry(new RetrySettings(1, Duration.ofMillis(5), Duration.ofMillis(20))));

    private final SideEffectLog sideEffects = new SideEffectLog(fixture);

    @Test
    void interruptFlagsAndErrorsEndNoWorker() {
        fixture.outbox.listen(Listener.ofEvents("orders", "billing", String.class, event -> {
            sideEffects.addEntry(event.key(), event.payload());
            Thread.currentThread().interrupt();
            if (event.key().startsWith("bad")) {
                throw new StackOverflowError();
            }
        }));
        fixture.sink.beforeDelivery = _ -> Thread.currentThread().interrupt();
        fixture.outbox.observe(new OutboxObserver() {
            @Override
            public void onRound(String subscription, int deliveredCount, int failedCount, Duration duration) {
                Thread.currentThread().interrupt();
                throw new AssertionError("a broken observer");
            }
        });
        fixture.outbox.startRelay();

        for (int i = 1; i <= 8; i++) {
            fixture.commitEvents("bad" + i, "");
            fixture.commitEvents("good", String.valueOf(i - 1));
            sideEffects.awaitEntries("good", generateNumbers(i));
        }

        waitUntil(
                () -> assertThat(fixture.admin.dead(BILLING, null, 10).events()).hasSize(8));
        waitUntil(() -> assertThat(fixture.sink.deliveredRecords).hasSize(16));
        assertThat(log.findLines("is unavailable")).isEmpty();
    }

    @Test
    void aFailureDuringShutdownCountsNoAttempt() {
        CompletableFuture<Void> called = new CompletableFuture<>();
        fixture.outbox.listen(Listener.of("orders", "billing", String.class, payload -> {
            if (called.complete(null)) {
                Thread.sleep(Duration.ofHours(1));
            }
            sideEffects.addEntry("billing", payload);
        }));
        fixture.commitEvents("key", "0");
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(called).isDone());

        fixture.outbox.stopRelay();
        fixture.outbox.startRelay();

        sideEffects.awaitEntries("billing", "0");
    }

    @Test
    void aDownstreamOutageCountsNoAttemptAndBacksOffTheWholeSubscription() {
        AtomicBoolean down = new AtomicBoolean(true);
        AtomicInteger failedCallCount = new AtomicInteger();
        fixture.outbox.listen(Listener.of("orders", "billing", String.class, payload -> {
            if (down.get()) {
                failedCallCount.incrementAndGet();
                throw new IllegalStateException("Cannot charge", new ConnectException("Connection refused"));
            }
            sideEffects.addEntry("billing", payload);
        }));
        fixture.runInTransaction(
                () -> IntStream.range(0, 1000).forEach(key -> fixture.publisher.publish("orders", "key" + key, "")));
        long startNanos = System.nanoTime();
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(failedCallCount).hasValueGreaterThan(10));
        waitUntil(
                () -> assertThat(fixture.outbox.status().outages().get(BILLING)).contains("Connection refused"));
        assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
                .as("the sum of the back-offs")
                .isGreaterThan(Duration.ofMillis(400));
        down.set(false);

        waitUntil(() -> assertThat(sideEffects.getEntries("billing")).hasSize(1000));
        assertThat(fixture.outbox.status().outages()).isEmpty();
        assertThat(log.findLines("is unavailable")).hasSize(1);
        assertThat(log.findLines("is available again")).hasSize(1);
    }

    @Test
    void anEventThatAlwaysFailsLikeAnOutageStopsNoOtherKey() {
        fixture.outbox.listen(Listener.ofEvents("orders", "billing", String.class, event -> {
            if (event.key().equals("bad")) {
                throw new DestinationUnavailableException("Its endpoint is down");
            }
            sideEffects.addEntry("billing", event.payload());
        }));
        fixture.sink.beforeDelivery = records ->
                assertThat(records).noneMatch(record -> "bad".equals(RecordingSink.decodeUtf8(record.key())));
        fixture.commitEvents("bad", "0", "1");
        fixture.runInTransaction(
                () -> IntStream.range(0, 100).forEach(key -> fixture.publisher.publish("orders", "key" + key, "")));
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(sideEffects.getEntries("billing")).hasSize(100));
        waitUntil(() -> assertThat(fixture.sink.deliveredRecords).hasSize(100));
        for (String subscription : List.of(BILLING, OutboxAdmin.BROKER)) {
            waitUntil(
                    () -> assertThat(fixture.admin.held(subscription, null, 10).events())
                            .singleElement()
                            .satisfies(held -> assertThat(held.attempts()).isZero()));
        }
    }

    @Test
    void aNonRetryableEventIsDeadAtOnceAndEveryDeadIdIsLogged() {
        Outbox instance = fixture.createInstance(builder -> builder.retry(RetrySettings.DEFAULTS));
        instance.listen(Listener.of("orders", "billing", String.class, _ -> {
            throw new NonRetryableEventException("No such account");
        }));
        List<UUID> ids = IntStream.range(0, 60)
                .mapToObj(key -> fixture.commitEvents("key" + key, "").getFirst())
                .toList();
        instance.startRelay();

        waitUntil(() -> assertThat(fixture.admin.dead(BILLING, null, 100).events())
                .hasSize(60)
                .allMatch(dead -> dead.attempts() == 1));
        waitUntil(() -> assertThat(String.join("\n", log.findLines("ERROR")))
                .contains(ids.stream().map(UUID::toString).toList()));
        assertThat(log.findLines("Event is dead")).hasSize(10);
    }

    @Test
    void theValuesOfAViolatedConstraintAreNeitherStoredNorLogged() {
        fixture.jdbc.execute("CREATE TABLE customer (email varchar(50), CONSTRAINT unique_email UNIQUE (email))");
        fixture.jdbc.update("INSERT INTO customer VALUES ('secret@example.com')");
        fixture.outbox.listen(Listener.of(
                "orders",
                "billing",
                String.class,
                email -> fixture.jdbc.update("INSERT INTO customer VALUES (?)", email)));
        fixture.commitEvents("key", "secret@example.com");
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(log.findLines("Event is dead")).hasSize(1));

        assertThat(fixture.admin.dead(BILLING, null, 10).events().getFirst().error())
                .containsIgnoringCase(TestDatabases.isH2() ? "SQLSTATE 23505" : "unique_email")
                .doesNotContain("secret");
        assertThat(log.findLines("secret")).isEmpty();
    }

    @Test
    void aFailingPeriodicTaskIsReportedOnceAndStopsNoOther() {
        AtomicInteger failureCount = new AtomicInteger();
        AtomicInteger healthyRunCount = new AtomicInteger();
        fixture.outbox.captureContext().schedulePeriodicTask("broken", Duration.ofMillis(1), () -> {
            if (failureCount.incrementAndGet() <= 4) {
                throw new AssertionError("no privilege");
            }
            return false;
        });
        fixture.outbox
                .captureContext()
                .schedulePeriodicTask("healthy", Duration.ofMillis(1), () -> healthyRunCount.incrementAndGet() < 0);
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(log.findLines("is available again")).hasSize(1));

        assertThat(log.findLines("is unavailable")).singleElement().asString().contains("\"broken\"", "no privilege");
        assertThat(healthyRunCount).hasValueGreaterThan(4);
    }

    @Test
    void twoHundredGroupsShareTheThreadsAndFiveConnections() {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        AtomicInteger callCount = new AtomicInteger();
        AtomicInteger maxConnectionCount = new AtomicInteger();
        for (int group = 0; group < 200; group++) {
            fixture.outbox.listen(Listener.of("orders", "group" + group, String.class, _ -> {
                Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> thread.getName().startsWith("outbox-"))
                        .forEach(threads::add);
                maxConnectionCount.accumulateAndGet(
                        fixture.pool.getHikariPoolMXBean().getActiveConnections(), Math::max);
                callCount.incrementAndGet();
            }));
        }
        fixture.commitEvents("key", "0");
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(callCount).hasValue(200));

        assertThat(threads).hasSizeLessThanOrEqualTo(3 + 4 + 1);
        assertThat(maxConnectionCount).hasValueBetween(1, 5);
    }
}
