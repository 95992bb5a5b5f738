package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NESTED;

import io.outbox.OutboxAdmin;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.settings.Retention;
import io.outbox.sink.OutboxRecord;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Locale;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EventIdTest {

    @AutoClose
    private final OutboxFixture fixture = new OutboxFixture(builder -> builder.retention(Retention.FOREVER));

    private final UUID id = UUID.randomUUID();
    private final OutboxEvent event = OutboxEvent.to("orders").id(id).key("k");

    @Test
    @OnServer
    void callerChosenIdIsDeliveredAndNotDeduplicated() throws SQLException {
        fixture.runInTransaction(() ->
                assertThat(fixture.publisher.publish(event.payload("spring"))).isEqualTo(id));
        try (Connection connection = fixture.beginTransaction()) {
            assertThat(fixture.publisher.publish(connection, event.payload("connection")))
                    .isEqualTo(id);
            connection.commit();
        }
        publishWithSql("'" + id + "', 'orders', 'k', 'sql 1', 'Placed', NULL");
        publishWithSql("'" + id.toString().toUpperCase(Locale.ROOT) + "', 'orders', 'k', 'sql 2', NULL, NULL");

        assertThat(fixture.drainQueue()).containsExactly("spring", "connection", "sql 1", "sql 2");
        assertThat(fixture.sink.deliveredRecords).map(OutboxRecord::id).containsOnly(id.toString());
        assertThat(fixture.countRows("io_outbox.outbox_history")).isEqualTo(4);
    }

    @Test
    @OnServer
    void sqlRoutineRejectsInvalidId() {
        assertThatThrownBy(() -> publishWithSql("'42', 'orders', 'k', 'payload', NULL, NULL"))
                .rootCause()
                .message()
                .containsIgnoringCase("uuid");
    }

    @Test
    void deadEventsWithEqualIdsCanBeRetried() {
        fixture.sink.rejectBadPayloads();
        fixture.runInTransaction(() -> {
            fixture.publisher.publish(event.key("a").payload("bad a"));
            fixture.publisher.publish(event.key("b").payload("bad b"));
        });
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(fixture.getBrokerBacklog().dead()).isEqualTo(2));
        fixture.sink.acceptAllRecords();

        waitUntil(() -> {
            fixture.admin.retry(OutboxAdmin.BROKER, id.toString());
            assertThat(fixture.sink.getPayloads()).containsExactlyInAnyOrder("bad a", "bad b");
        });
    }

    @Test
    void delayedEventCanBeRescheduledUnderSameId() {
        OutboxEvent delayed = event.deliverAt(Instant.EPOCH);
        fixture.runInTransaction(() -> fixture.publisher.publish(delayed.payload("stored")));
        fixture.runInTransaction(() -> {
            assertThat(fixture.publisher.cancel(id)).isTrue();
            fixture.publisher.publish(delayed.payload("cancelled"));
            assertThatThrownBy(() -> fixture.publisher.publish(delayed)).hasMessageContaining(id.toString());
            fixture.publisher.cancel(id);
            fixture.publisher.publish(delayed.payload("final"));
            fixture.runInTransaction(PROPAGATION_NESTED, status -> {
                fixture.publisher.cancel(id);
                fixture.publisher.publish(delayed.payload("rolled back"));
                fixture.publisher.cancel(id);
                status.setRollbackOnly();
            });
        });
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(fixture.sink.getPayloads()).containsExactly("final"));
    }

    private void publishWithSql(String arguments) {
        fixture.jdbc.execute(TestSqlDialect.selectByDatabase("SELECT io_outbox.", "CALL ") + "outbox_publish_with_id("
                + arguments + ")");
    }
}
