package io.outbox.jdbc;

import static io.outbox.OutboxAdmin.BROKER;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.Backlog;
import io.outbox.Listener;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.internal.store.EventWriter;
import io.outbox.jdbc.internal.store.factory.StoreFactory;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.sink.Outcome;
import io.outbox.testservers.TestDatabases;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Checks lock contention. Locks are held until the other operation returns, so an unexpected wait times out. */
class LockingTest {

    private static final Instant FAR_FUTURE = Instant.parse("3000-01-01T00:00:00Z");
    private static final OutboxEvent EVENT = OutboxEvent.to("orders").key("k").payload("event");

    @ParameterizedTest
    @ValueSource(strings = {"TRANSACTION_REPEATABLE_READ", "TRANSACTION_SERIALIZABLE"})
    void publishersAreNotBlockedByRound(String isolation) {
        try (OutboxFixture fixture = createFixtureWithLockTimeout(isolation)) {
            List<Throwable> failures = new CopyOnWriteArrayList<>();
            AtomicInteger roundCount = new AtomicInteger();
            fixture.sink.rejectBadPayloads();
            // In beforeCommit, the round holds its locks on outbox_event, outbox_held and outbox_history.
            fixture.sink.beforeDelivery = _ ->
                    TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void beforeCommit(boolean readOnly) {
                            if (roundCount.incrementAndGet() <= 8) {
                                CompletableFuture.runAsync(() -> callAllWriteOperations(fixture))
                                        .handle((_, failure) -> failure != null && failures.add(failure))
                                        .join();
                            }
                        }
                    });
            fixture.commitEvents("k", "first");
            fixture.commitEvents("stopped", "bad", "behind");
            fixture.outbox.startRelay();

            waitUntil(() -> assertThat(roundCount).hasValueGreaterThan(8));
            fixture.outbox.stopRelay();
            assertThat(failures).isEmpty();
        }
    }

    @Test
    void openTransactionBlocksNeitherOtherPublishersNorRelay() {
        try (OutboxFixture fixture = createFixtureWithLockTimeout("TRANSACTION_REPEATABLE_READ")) {
            fixture.runInTransaction(() -> {
                assertThat(fixture.publisher.cancel(UUID.fromString("ffffffff-ffff-7fff-bfff-ffffffffffff")))
                        .isFalse();
                fixture.outbox.inbox().once("consumer", "open", () -> {});
                insertEventImmediately(fixture, "open");

                assertThat(CompletableFuture.supplyAsync(() -> {
                                    callAllWriteOperations(fixture);
                                    fixture.transactionTemplate.execute(_ -> fixture.publisher.publish(
                                            EVENT.key("due").deliverAt(Instant.EPOCH)));
                                    fixture.outbox.startRelay();
                                    waitUntil(() -> assertThat(fixture.sink.getPayloads("due"))
                                            .hasSize(1));
                                    return fixture.drainQueue();
                                })
                                .join())
                        .hasSize(4)
                        .doesNotContain("open");
            });

            assertThat(fixture.drainQueue()).endsWith("open");
        }
    }

    @Test
    @OnMySql
    void concurrentPublishingDeliveryAndAdminCallsDoNotDeadlock() {
        int writerCount = 6;
        int transactionCount = 60;
        try (OutboxFixture fixture = new OutboxFixture(builder -> builder.retention(Retention.of(Duration.ofSeconds(1)))
                .relay(RelaySettings.DEFAULTS.withBatchSize(30)))) {
            long initialDeadlockCount = getDeadlockCount(fixture);
            AtomicInteger deliveryCount = new AtomicInteger();
            fixture.sink.outcomeFunction = _ -> deliveryCount.incrementAndGet() % 7 == 0
                    ? new Outcome.Refused("intermittent failure")
                    : Outcome.DELIVERED;
            for (Outbox instance :
                    List.of(fixture.outbox, fixture.createInstance(builder -> builder.retention(Retention.FOREVER)))) {
                instance.listen(Listener.ofEvents(
                        "orders",
                        "group",
                        String.class,
                        event -> instance.inbox().once("group", event.id(), () -> {})));
                instance.startRelay();
            }

            OutboxFixture.runConcurrently(writerCount + 1, thread -> {
                Random random = new Random(thread);
                for (int i = 0; i < transactionCount; i++) {
                    if (thread == writerCount) {
                        runRandomAdminOperation(fixture, random);
                    } else {
                        fixture.runInTransaction(() -> writeRandomEvents(fixture, random));
                    }
                }
            });

            fixture.sink.acceptAllRecords();
            waitUntil(() -> {
                fixture.admin.retryDead(BROKER);
                assertThat(fixture.sink.getPayloads())
                        .filteredOn("kept"::equals)
                        .hasSize(3 * writerCount * transactionCount);
                assertThat(fixture.admin.backlog()).extracting(Backlog::queued).containsOnly(0L);
            });
            assertThat(getDeadlockCount(fixture)).isEqualTo(initialDeadlockCount);
        }
    }

    private static void writeRandomEvents(OutboxFixture fixture, Random random) {
        OutboxEvent event = EVENT.key("k" + random.nextInt(20)).payload("kept");
        fixture.publisher.cancel(new UUID(random.nextLong(), random.nextLong()));
        fixture.outbox.inbox().once("writers", "id" + random.nextInt(100), () -> {});
        TestSqlDialect.publishEvent(fixture.jdbc, "'orders', '" + event.key() + "', 'kept', NULL, NULL");
        Stream.of(event, event.deliverAt(Instant.now()), EVENT.key("erased")).forEach(fixture.publisher::publish);
    }

    private static void runRandomAdminOperation(OutboxFixture fixture, Random random) {
        switch (random.nextInt(4)) {
            case 0 -> fixture.admin.retryDead(BROKER);
            case 1 -> fixture.admin.erase("orders", "erased");
            case 2 ->
                fixture.admin.held(BROKER, null, 3).events().forEach(head -> fixture.admin.retry(BROKER, head.id()));
            default -> {
                fixture.admin.pause(BROKER);
                fixture.admin.resume(BROKER);
            }
        }
    }

    private static long getDeadlockCount(OutboxFixture fixture) {
        return fixture.jdbc.queryForObject(
                "SELECT `count` FROM information_schema.innodb_metrics WHERE name = 'lock_deadlocks'", Long.class);
    }

    private static void callAllWriteOperations(OutboxFixture fixture) {
        UUID delayed = fixture.transactionTemplate.execute(_ -> {
            fixture.publisher.publish(EVENT);
            fixture.publisher.publish(EVENT.key("stopped"));
            fixture.outbox.inbox().once("consumer", UUID.randomUUID().toString(), () -> {});
            return fixture.publisher.publish(EVENT.deliverAt(FAR_FUTURE));
        });
        fixture.runInTransaction(() -> {
            assertThat(fixture.publisher.cancel(delayed)).isTrue();
            insertEventImmediately(fixture, "event");
        });
    }

    /** Inserts before the commit: through the SQL routine, or on H2, which has none, through the store. */
    private static void insertEventImmediately(OutboxFixture fixture, String payload) {
        if (!TestDatabases.isH2()) {
            TestSqlDialect.publishEvent(fixture.jdbc, "'orders', 'k', '" + payload + "', NULL, NULL");
            return;
        }
        EventWriter writer = StoreFactory.createStore(new TransactionRunner(fixture.pool), "io_outbox")
                .writer();
        SerializedEvent event = new SerializedEvent(
                UUID.randomUUID().toString(), "orders", "k".getBytes(UTF_8), null, payload.getBytes(UTF_8), null, null);
        fixture.jdbc.execute((Connection connection) -> {
            writer.write(connection, List.of(event));
            return true;
        });
    }

    private static OutboxFixture createFixtureWithLockTimeout(String isolation) {
        return new OutboxFixture(
                TestDatabases.newDatabase(),
                pool -> {
                    pool.setTransactionIsolation(isolation);
                    pool.setConnectionInitSql(TestSqlDialect.selectByDatabase(
                            "SET lock_timeout = '10s'", "SET innodb_lock_wait_timeout = 10", "SET LOCK_TIMEOUT 10000"));
                },
                builder -> builder.retention(Retention.FOREVER));
    }
}
