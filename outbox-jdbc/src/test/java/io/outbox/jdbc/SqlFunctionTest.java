package io.outbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.outbox.Header;
import io.outbox.OutboxAdmin;
import io.outbox.sink.SizeLimit;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@OnServer
class SqlFunctionTest {

    private static final OutboxFixture fixture = new OutboxFixture();

    @BeforeEach
    void clearDeliveredRecords() {
        fixture.sink.deliveredRecords.clear();
    }

    @AfterAll
    static void closeFixture() {
        fixture.close();
    }

    @Test
    @OnMySql
    void publishesBytesAndTextOfAnyCharacterSetInOrderWithJavaEvents() {
        fixture.commitEvents("klíč", "java");
        fixture.runInTransaction(() -> {
            Stream.of("'🐎'", "convert('é' USING latin1)", "json_object('a', 1)", "NULL")
                    .forEach(payload ->
                            callPublishRoutine("'orders', convert('klíč' USING latin2), " + payload + ", NULL, NULL"));
            fixture.jdbc.execute("CALL outbox_publish_bytes('orders', 'klíč', x'00ff', NULL, NULL, @id)");
        });
        fixture.commitEvents("klíč", "java again");

        assertThat(fixture.drainQueue())
                .hasSize(7)
                .startsWith("java", "🐎", "é", "{\"a\": 1}", null)
                .endsWith("java again");
        assertThat(fixture.sink.getPayloads("klíč")).hasSize(7);
        assertThat(fixture.sink.deliveredRecords.get(5).payload()).containsExactly(0, -1);
    }

    @Test
    @OnPostgreSql
    void publishesEachPayloadTypeInOrderWithJavaEvents() {
        // An earlier test may have started the relay, which would empty the queue before the lanes are read.
        fixture.admin.pause(OutboxAdmin.BROKER);
        fixture.commitEvents("ключ", "java");
        fixture.runInTransaction(
                () -> Stream.of("'text'", "'\\x6869'::bytea", "'{\"a\":1}'::json", "'{\"a\":1}'::jsonb", "NULL")
                        .forEach(payload -> callPublishRoutine("'orders', 'ключ', " + payload)));
        fixture.commitEvents("ключ", "java again");

        List<Integer> lanes = fixture.jdbc.queryForList("SELECT lane FROM io_outbox.outbox_event", Integer.class);
        fixture.admin.resume(OutboxAdmin.BROKER);

        assertThat(lanes).hasSize(7).containsOnly(lanes.getFirst());
        assertThat(fixture.drainQueue())
                .containsExactly("java", "text", "hi", "{\"a\":1}", "{\"a\": 1}", null, "java again");
    }

    @Test
    void returnsTimeOrderedIdAndDeliversHeaders() {
        UUID id = callPublishRoutine("'orders', NULL, 'p', 'Placed', '{\"n\": 1, \"tenant\": \"žába\", \"z\": null}'");
        fixture.drainQueue();

        assertThat(id.version()).isEqualTo(7);
        assertThat(id.variant()).isEqualTo(2);
        assertThat(Instant.ofEpochMilli(id.getMostSignificantBits() >>> 16))
                .isBetween(Instant.now().minusSeconds(600), Instant.now().plusSeconds(600));
        assertThat(fixture.sink.deliveredRecords.getFirst().headers())
                .extracting(Header::name, Header::text)
                .containsExactlyInAnyOrder(
                        tuple("id", id.toString()),
                        tuple("type", "Placed"),
                        tuple("n", "1"),
                        tuple("tenant", "žába"),
                        tuple("z", null));
    }

    @Test
    void enforcesSameSizeLimitAsJavaPublisher() {
        int maxPayloadBytes = (1 << 20) - SizeLimit.EVENT_OVERHEAD - 1;
        callPublishRoutine("'orders', 'k', repeat('x', " + maxPayloadBytes + "), NULL, NULL");
        fixture.commitEvents("k", "x".repeat(maxPayloadBytes));

        assertThatThrownBy(() ->
                        callPublishRoutine("'orders', 'k', repeat('x', " + (maxPayloadBytes + 1) + "), NULL, NULL"))
                .hasMessageContaining("max.request.size");
        assertThatThrownBy(() -> fixture.commitEvents("k", "x".repeat(maxPayloadBytes + 1)))
                .hasMessageContaining("max.request.size");
        assertThat(fixture.drainQueue()).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'no spaces', 'k', 'p', NULL, NULL | is illegal
            concat('line', chr(10)), 'k', 'p', NULL, NULL | is illegal
            'žába', 'k', 'p', NULL, NULL | is illegal
            NULL, 'k', 'p', NULL, NULL | is illegal
            '..', 'k', 'p', NULL, NULL | is illegal
            repeat('t', 250), 'k', 'p', NULL, NULL | is illegal
            't', 'k', 'p', NULL, '{"id": "mine"}'  | reserved
            't', 'k', 'p', NULL, '["tenant"]'      | must be a JSON object
            """)
    void rejectsInvalidArguments(String arguments, String expectedMessage) {
        assertThatThrownBy(() ->
                        callPublishRoutine(arguments.replace("chr(", TestSqlDialect.selectByDatabase("chr(", "char("))))
                .rootCause()
                .hasMessageContaining(expectedMessage);
    }

    private static UUID callPublishRoutine(String arguments) {
        return TestSqlDialect.publishEvent(fixture.jdbc, arguments);
    }
}
