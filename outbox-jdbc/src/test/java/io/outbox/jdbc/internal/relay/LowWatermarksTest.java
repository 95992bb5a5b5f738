package io.outbox.jdbc.internal.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.OutboxEvent;
import io.outbox.jdbc.OnPostgreSql;
import io.outbox.jdbc.OutboxFixture;
import io.outbox.jdbc.internal.store.postgresql.LowWatermarksProbe;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.testservers.PostgresServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;

@OnPostgreSql
class LowWatermarksTest {

    private static PostgresServer server;

    private final OutboxFixture fixture = new OutboxFixture(server.newDatabase(), pool -> {}, builder -> builder);
    private final SteppedRelay relay = new SteppedRelay(
            fixture.database.dataSource(), fixture.sink, RelaySettings.DEFAULTS, OutboxFixture.FAST_RETRY);
    private final JdbcTemplate unpooled = new JdbcTemplate(fixture.database.dataSource());

    @BeforeAll
    static void startServer() {
        server = PostgresServer.start(Map.of("max_prepared_transactions", "2"));
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @BeforeEach
    void advanceWatermarks() {
        fixture.commitEvents("k", OutboxFixture.generateNumbers(100));
        relay.catchUp();
        assertThat(LowWatermarksProbe.getWatermarks(relay.queue)).containsOnly(100L);
        fixture.sink.deliveredRecords.clear();
    }

    @AfterEach
    void close() {
        fixture.close();
    }

    @Test
    void watermarksRiseWhileAnOldSnapshotIsOpen() throws SQLException {
        try (Connection reader = fixture.beginTransaction()) {
            reader.createStatement()
                    .execute(
                            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM io_outbox.outbox_event");
            fixture.commitEvents("k", "1");
            relay.catchUp();

            assertThat(LowWatermarksProbe.getWatermarks(relay.queue)).containsOnly(101L);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void watermarksWaitForAWriterThatIsOpenOrPrepared(boolean prepared) throws SQLException {
        try (Connection slow = fixture.beginTransaction()) {
            fixture.publisher.publish(slow, OutboxEvent.to("orders").key("k").payload("slow"));
            relay.catchUp();
            if (prepared) {
                slow.createStatement().execute("PREPARE TRANSACTION 'slow'");
            }
            fixture.commitEvents("k", "quick");
            relay.catchUp();
            assertThat(LowWatermarksProbe.getWatermarks(relay.queue)).containsOnly(100L);

            slow.commit();
            if (prepared) {
                unpooled.execute("COMMIT PREPARED 'slow'");
            }
            relay.catchUp();
        }

        assertThat(fixture.sink.getPayloads()).containsExactly("quick", "slow");
        assertThat(LowWatermarksProbe.getWatermarks(relay.queue)).containsOnly(102L);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER SEQUENCE io_outbox.outbox_position RESTART",
                "SELECT setval('io_outbox.outbox_position', 1)"
            })
    void watermarksResetWhenTheSequenceGoesBack(String statement) {
        unpooled.execute(statement);
        fixture.commitEvents("k", "low");
        relay.catchUp();

        assertThat(fixture.sink.getPayloads()).containsExactly("low");
    }

    @Test
    void watermarksResetWhenOneBackendCrashesAndThePostmasterLivesOn() throws SQLException {
        String started = unpooled.queryForObject("SELECT pg_postmaster_start_time()::text", String.class);
        String epoch = LowWatermarksProbe.getEpoch(relay.queue);
        try (Connection backend = fixture.database.dataSource().getConnection();
                ResultSet pid = backend.createStatement().executeQuery("SELECT pg_backend_pid()")) {
            pid.next();
            ProcessHandle.of(pid.getLong(1)).orElseThrow().destroyForcibly();
        }

        OutboxFixture.waitUntil(() -> {
            relay.poll();
            assertThat(LowWatermarksProbe.getEpoch(relay.queue)).isNotEqualTo(epoch);
        });
        assertThat(unpooled.queryForObject("SELECT pg_postmaster_start_time()::text", String.class))
                .isEqualTo(started);
    }

    @Test
    void verificationFindsARowThatWasInsertedBelowAWatermark() {
        relay.verifyScans();
        assertThat(LowWatermarksProbe.getWatermarks(relay.queue)).containsOnly(100L);
        unpooled.update(
                "INSERT INTO io_outbox.outbox_event (subscription, lane, position, id, topic, payload) VALUES (0, 3, 5, 'id', 't', 'by hand')");
        relay.catchUp();
        assertThat(fixture.sink.deliveredRecords).isEmpty();

        relay.verifyScans();
        relay.catchUp();

        assertThat(fixture.sink.getPayloads()).containsExactly("by hand");
    }
}
