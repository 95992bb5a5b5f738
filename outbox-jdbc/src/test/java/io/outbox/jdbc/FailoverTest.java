package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.outbox.jdbc.internal.store.ClaimRequest;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.QueueStore;
import io.outbox.jdbc.internal.store.factory.StoreFactory;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.testservers.Database;
import io.outbox.testservers.DatabaseServer;
import io.outbox.testservers.PostgresServer;
import io.outbox.testservers.TestDatabases;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** A pool that is connected to a read-only server, which is later promoted or replaced by the primary. */
@OnServer
class FailoverTest {

    @Test
    @OnPostgreSql
    void eventsThatWereReplicatedBeforePromotionAreDeliveredInOrder() {
        try (PostgresServer primary = PostgresServer.start()) {
            Database database = primary.newDatabase();
            Outbox.builder(database.dataSource()).build().close();
            JdbcTemplate onPrimary = new JdbcTemplate(database.dataSource());
            try (PostgresServer standby = primary.startStandby(false)) {
                // The WAL records a sequence 32 values in advance, so the standby shows positions that are not
                // allocated yet.
                TestSqlDialect.publishEvent(onPrimary, "'orders', 'other', 'delivered'");
                onPrimary.update("DELETE FROM io_outbox.outbox_event");
                standby.awaitReplay(primary);
                DataSource replica = standby.getReplica(database).dataSource();
                TransactionRunner transactions = new TransactionRunner(replica);
                QueueStore queue =
                        StoreFactory.createStore(transactions, "io_outbox").queue();
                for (int i = 0; i < 3; i++) {
                    var _ = catchThrowable(() -> transactions.executePipelined(() -> queue.poll(Set.of(0), true)));
                }

                TestSqlDialect.publishEvent(onPrimary, "'orders', 'k', 'first'");
                standby.awaitReplay(primary);
                standby.promote();
                TestSqlDialect.publishEvent(new JdbcTemplate(replica), "'orders', 'k', 'second'");

                ClaimRequest request = new ClaimRequest(
                        0,
                        IntStream.range(0, OutboxStore.LANES).boxed().toList(),
                        16,
                        100,
                        1000,
                        OutboxFixture.TIMEOUT);
                transactions.executePipelined(() -> queue.poll(Set.of(0), true));
                assertThat(transactions
                                .executePipelined(() -> queue.claim(request))
                                .events())
                        .extracting(
                                event -> RecordingSink.decodeUtf8(event.record().payload()))
                        .containsExactly("first", "second");
            }
        }
    }

    /** The read-only server has no events, so no statement of the relay would fail on it. */
    @Test
    void readOnlyConnectionsAreReportedAndReplaced() {
        Database primary = TestDatabases.newDatabase();
        Outbox.builder(primary.dataSource()).build().close();
        TestSqlDialect.publishEvent(new JdbcTemplate(primary.dataSource()), "'orders', 'k', 'event', NULL, NULL");
        try (DatabaseServer server = TestDatabases.product().start()) {
            Database demoted = server.newDatabase();
            demoted.execute("CREATE DATABASE " + primary.name());
            Database replica = new Database(
                    demoted.url().replace(demoted.name(), primary.name()), demoted.user(), demoted.password());
            RecordingSink sink = new RecordingSink();
            Outbox.builder(replica.dataSource()).sink(sink).build().close();
            AtomicReference<Database> target = new AtomicReference<>(replica);
            HikariConfig config = new HikariConfig();
            config.setMaximumPoolSize(4);
            config.setDataSource(new DelegatingDataSource(replica.dataSource()) {
                @Override
                public DataSource getTargetDataSource() {
                    return target.get().dataSource();
                }
            });
            try (HikariDataSource pool = new HikariDataSource(config);
                    Outbox outbox = Outbox.builder(pool).sink(sink).build()) {
                replica.execute(TestSqlDialect.selectByDatabase(
                        "ALTER SYSTEM SET default_transaction_read_only = on", "SET GLOBAL read_only = 1"));
                replica.execute(TestSqlDialect.selectByDatabase("SELECT pg_reload_conf()", "DO 0"));
                outbox.startRelay();
                waitUntil(() -> assertThat(outbox.status().toString()).contains("read-only"));

                target.set(primary);

                waitUntil(() -> assertThat(sink.getPayloads()).containsExactly("event"));
                waitUntil(() -> assertThat(outbox.status().toString()).doesNotContain("read-only"));
            }
        }
    }
}
