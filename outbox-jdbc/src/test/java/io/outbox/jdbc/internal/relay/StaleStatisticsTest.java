package io.outbox.jdbc.internal.relay;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.outbox.jdbc.OutboxFixture;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.sink.Outcome;
import io.outbox.testservers.TestDatabases;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** PostgreSQL keeps the plans that it made while our tables were empty. */
class StaleStatisticsTest {
    private static final int KEYS = 1000;
    private static final int EVENTS = 3 * KEYS;

    @Test
    void holdingAndFreeingManyKeysReadsAFewRowsForEachEvent() {
        assumeTrue(TestDatabases.isPostgreSql());
        try (OutboxFixture fixture = new OutboxFixture(
                TestDatabases.newDatabase(), pool -> pool.setMaximumPoolSize(1), builder -> builder)) {
            fixture.jdbc.execute("VACUUM ANALYZE");
            SteppedRelay relay = new SteppedRelay(
                    fixture.pool, fixture.sink, RelaySettings.DEFAULTS.withBatchSize(200), OutboxFixture.FAST_RETRY);
            // The driver prepares a statement for good after its fifth run.
            IntStream.range(0, 6).forEach(_ -> relay.runQueueRound());
            fixture.sink.outcomeFunction = record -> new Outcome.Blocked("no such topic");
            fixture.runInTransaction(() ->
                    IntStream.range(0, EVENTS).forEach(i -> fixture.publisher.publish("orders", "key" + i % KEYS, "")));

            relay.catchUp();
            assertThat(fixture.getBrokerBacklog().held()).isEqualTo(EVENTS);
            fixture.sink.acceptAllRecords();
            waitUntil(() -> {
                while (relay.runHeldRound().hasMore()) {}
                assertThat(fixture.sink.deliveredRecords).hasSize(EVENTS);
            });

            fixture.jdbc.execute("SELECT pg_stat_force_next_flush()");
            assertThat(fixture.jdbc.queryForObject(
                            "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables WHERE schemaname = 'io_outbox'",
                            Long.class))
                    .isBetween((long) EVENTS, 20L * EVENTS);
        }
    }
}
