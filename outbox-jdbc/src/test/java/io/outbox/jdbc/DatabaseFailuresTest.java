package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariConfig;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.sink.Outcome;
import io.outbox.testservers.Database;
import io.outbox.testservers.DatabaseServer;
import io.outbox.testservers.TcpProxy;
import io.outbox.testservers.TestDatabases;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

@OnServer
class DatabaseFailuresTest {

    private static final RelaySettings SHORT_TAKEOVER_TIME =
            RelaySettings.DEFAULTS.withTakeoverTime(Duration.ofSeconds(3));

    private static DatabaseServer server;

    @BeforeAll
    static void startServer() {
        server = TestDatabases.product().start();
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @Test
    void deliveryResumesAfterRestartCrashAndKilledConnections() {
        try (OutboxFixture fixture =
                new OutboxFixture(server.newDatabase(), pool -> pool.setConnectionTimeout(500), builder -> builder)) {
            fixture.outbox.startRelay();
            JdbcTemplate unpooled = new JdbcTemplate(fixture.database.dataSource());
            List<Runnable> faults = List.of(
                    () -> {
                        server.stop();
                        server.restart();
                    },
                    () -> {
                        server.crash();
                        server.restart();
                    },
                    () -> TestSqlDialect.killOtherSessions(unpooled));
            for (int i = 0; i < faults.size(); i++) {
                faults.get(i).run();
                TestSqlDialect.publishEvent(unpooled, "'orders', 'k', '" + i + "', NULL, NULL");
                fixture.drainQueue();
            }

            assertThat(fixture.sink.getPayloads().stream().distinct()).containsExactly("0", "1", "2");
        }
    }

    @Test
    void deliveryResumesAfterPoolExhaustion() throws SQLException {
        Consumer<HikariConfig> singleConnectionPool = pool -> {
            pool.setMaximumPoolSize(1);
            pool.setConnectionTimeout(250);
        };
        try (OutboxFixture fixture =
                new OutboxFixture(server.newDatabase(), singleConnectionPool, builder -> builder)) {
            fixture.commitEvents("k", "1");
            try (Connection _ = fixture.pool.getConnection()) {
                fixture.outbox.startRelay();
                await().during(Duration.ofMillis(800)).until(fixture.sink.deliveredRecords::isEmpty);
            }

            assertThat(fixture.drainQueue()).containsExactly("1");
        }
    }

    @Test
    void blockedRelayLosesItsLanesAndWritesNothingAfterResuming() {
        try (OutboxFixture fixture = new OutboxFixture(server.newDatabase(), pool -> {}, builder -> builder)) {
            CountDownLatch sinkEntered = new CountDownLatch(1);
            CountDownLatch resumeSink = new CountDownLatch(1);
            Outbox blockedInstance = fixture.createInstance(builder -> builder.relay(SHORT_TAKEOVER_TIME.withWorkers(1))
                    .sink((records, timeout) -> {
                        sinkEntered.countDown();
                        resumeSink.await();
                        return Collections.nCopies(records.size(), new Outcome.Refused("stale"));
                    }));
            fixture.commitEvents("k", "1", "2");
            blockedInstance.startRelay();
            waitUntil(() -> assertThat(sinkEntered.getCount()).isZero());
            fixture.commitEvents("k", "3");

            assertThat(fixture.drainQueue()).containsExactly("1", "2", "3");

            resumeSink.countDown();
            blockedInstance.stopRelay();
            assertThat(fixture.countRows("io_outbox.outbox_held_key")).isZero();
        }
    }

    @Test
    void relayReleasesConnectionsThatStallDuringRound() {
        Database database = server.newDatabase();
        try (TcpProxy proxy = TcpProxy.to(server.port());
                OutboxFixture fixture = new OutboxFixture(
                        database.through(proxy),
                        pool -> pool.setConnectionTimeout(500),
                        builder -> builder.relay(SHORT_TAKEOVER_TIME))) {
            AtomicBoolean isFirstRound = new AtomicBoolean(true);
            fixture.sink.beforeDelivery = records -> {
                if (isFirstRound.getAndSet(false)) {
                    proxy.stall();
                }
            };
            fixture.commitEvents("k", "1");
            fixture.outbox.startRelay();
            waitUntil(() -> assertThat(fixture.sink.deliveredRecords).isNotEmpty());

            // The proxy forwards nothing, so only a client-side timeout can end the round and release its connection.
            waitUntil(() -> assertThat(fixture.pool.getHikariPoolMXBean().getActiveConnections())
                    .isZero());
            proxy.resume();
            assertThat(fixture.drainQueue()).containsOnly("1");
        }
    }

    @Test
    void transactionTimesOutOnConnectionThatStalledBetweenRounds() throws SQLException {
        try (TcpProxy proxy = TcpProxy.to(server.port());
                Connection connection =
                        server.newDatabase().through(proxy).dataSource().getConnection()) {
            TransactionRunner transactions = new TransactionRunner(new SingleConnectionDataSource(connection, true));
            Supplier<Integer> query = () -> transactions.jdbc().queryForObject("SELECT 1", Integer.class);
            assertThat(transactions
                            .withNetworkTimeout(() -> OutboxFixture.TIMEOUT)
                            .execute(query))
                    .isOne();
            assertThat(connection.getNetworkTimeout()).isZero();

            proxy.stall();
            CompletableFuture<?> round = CompletableFuture.runAsync(() -> transactions
                    .withNetworkTimeout(() -> Duration.ofMillis(200))
                    .execute(query));
            try {
                waitUntil(() -> assertThat(round).isCompletedExceptionally());
            } finally {
                proxy.resume();
            }
        }
    }

    @Test
    @OnPostgreSql
    void idleSessionHoldingLaneLocksWithoutTimeoutIsTerminated() throws SQLException {
        try (OutboxFixture fixture = new OutboxFixture(
                        server.newDatabase(), pool -> {}, builder -> builder.relay(SHORT_TAKEOVER_TIME));
                Connection lockHolder = fixture.database.dataSource().getConnection();
                Connection publisherConnection = fixture.beginTransaction()) {
            fixture.publisher.publish(
                    publisherConnection, OutboxEvent.to("orders").key("k").payload("long transaction"));
            lockHolder.setAutoCommit(false);
            lockHolder.createStatement().execute("SELECT * FROM io_outbox.outbox_lane FOR UPDATE");
            fixture.commitEvents("k", "1");

            assertThat(fixture.drainQueue()).containsExactly("1");
            publisherConnection.commit();
            assertThat(fixture.drainQueue()).hasSize(2);
        }
    }
}
