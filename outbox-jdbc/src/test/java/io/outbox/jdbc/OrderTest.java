package io.outbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariConfig;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.testservers.TestDatabases;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.dao.DuplicateKeyException;

class OrderTest {

    @Test
    void eventCommittedAfterHigherPositionsIsDelivered() throws SQLException {
        try (OutboxFixture fixture = new OutboxFixture();
                Connection longTransaction = fixture.beginTransaction()) {
            fixture.outbox.startRelay();
            fixture.publisher.publish(
                    longTransaction, OutboxEvent.to("orders").key("k").payload("slow"));
            // 600 ms is enough for an incorrect low watermark to advance past the open transaction's position.
            for (long end = System.nanoTime() + Duration.ofMillis(600).toNanos(); System.nanoTime() < end; ) {
                fixture.commitEvents("k", "quick");
                fixture.drainQueue();
            }
            longTransaction.commit();

            assertThat(fixture.drainQueue()).endsWith("slow");
        }
    }

    @Test
    void concurrentFirstEventsOfKeyAreDeliveredInCommitOrder() {
        try (OutboxFixture fixture = new OutboxFixture()) {
            fixture.jdbc.execute("CREATE TABLE counter (name varchar(10) PRIMARY KEY, n int)");
            fixture.outbox.startRelay();
            int writerCount = 8;
            int keyCount = 40;
            Map<String, Integer> commitIndexByEvent = new ConcurrentHashMap<>();
            OutboxFixture.runConcurrently(writerCount, writer -> {
                for (String key : OutboxFixture.generateNumbers(keyCount)) {
                    fixture.runInTransaction(() -> {
                        // Published before the lock that orders the transactions is taken.
                        String event = key + "/" + writer;
                        fixture.publisher.publish("orders", key, event);
                        upsertCounter(fixture, key);
                        commitIndexByEvent.put(
                                event,
                                fixture.jdbc.queryForObject(
                                        "SELECT n FROM counter WHERE name = ?", Integer.class, key));
                    });
                }
            });

            assertThat(fixture.drainQueue()).hasSize(writerCount * keyCount);
            for (String key : OutboxFixture.generateNumbers(keyCount)) {
                assertThat(fixture.sink.getPayloads(key))
                        .map(commitIndexByEvent::get)
                        .isSorted();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "TRANSACTION_READ_COMMITTED, true",
        "TRANSACTION_REPEATABLE_READ, false",
        "TRANSACTION_SERIALIZABLE, true"
    })
    void fourRelaysShareOneQueueWithAnyIsolationAndAutoCommitSetting(String isolation, boolean autoCommit) {
        Consumer<HikariConfig> poolSettings = pool -> {
            pool.setTransactionIsolation(isolation);
            pool.setAutoCommit(autoCommit);
        };
        try (OutboxFixture fixture = new OutboxFixture(TestDatabases.newDatabase(), poolSettings, builder -> builder)) {
            List<AtomicInteger> recordCounts =
                    Stream.generate(AtomicInteger::new).limit(4).toList();
            List<Outbox> relays = recordCounts.stream()
                    .map(recordCount ->
                            fixture.createInstance(builder -> builder.relay(RelaySettings.DEFAULTS.withBatchSize(20))
                                    .sink((records, timeout) -> {
                                        recordCount.addAndGet(records.size());
                                        Thread.sleep(ThreadLocalRandom.current().nextInt(3));
                                        return fixture.sink.deliver(records, timeout);
                                    })))
                    .toList();
            relays.forEach(Outbox::startRelay);

            OutboxFixture.runConcurrently(4, writer -> {
                for (String number : OutboxFixture.generateNumbers(100)) {
                    fixture.runInTransaction(() -> IntStream.range(0, 10)
                            .forEach(key ->
                                    relays.get(writer).publisher().publish("orders", writer + "/" + key, number)));
                }
            });

            OutboxFixture.waitUntil(
                    () -> assertThat(fixture.getBrokerBacklog().queued()).isZero());
            assertThat(fixture.sink.deliveredRecords).hasSize(4000);
            for (int key = 0; key < 40; key++) {
                assertThat(fixture.sink.getPayloads(key / 10 + "/" + key % 10))
                        .containsExactly(OutboxFixture.generateNumbers(100));
            }
            assertThat(recordCounts)
                    .allSatisfy(recordCount -> assertThat(recordCount).hasPositiveValue());
        }
    }

    private static void upsertCounter(OutboxFixture fixture, String key) {
        try {
            fixture.jdbc.update(
                    "INSERT INTO counter VALUES (?, 0) "
                            + TestSqlDialect.selectByDatabase(
                                    "ON CONFLICT (name) DO UPDATE SET n = counter.n + 1",
                                    "ON DUPLICATE KEY UPDATE n = counter.n + 1",
                                    ""),
                    key);
        } catch (DuplicateKeyException _) {
            // H2 has no atomic upsert.
            fixture.jdbc.update("UPDATE counter SET n = n + 1 WHERE name = ?", key);
        }
    }
}
