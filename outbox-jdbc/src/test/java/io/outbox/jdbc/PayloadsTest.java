package io.outbox.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.outbox.Header;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.settings.PublishSettings;
import io.outbox.sink.OutboxRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class PayloadsTest {

    private static final OutboxEvent EVENT = OutboxEvent.to("orders").key("k");

    private final OutboxFixture fixture =
            new OutboxFixture(builder -> builder.serializer(new JacksonPayloadSerializer(JsonMapper.shared()))
                    .publishing(new PublishSettings(12 << 20)));

    @AfterEach
    void closeFixture() {
        fixture.close();
    }

    @Test
    void eachPayloadTypeIsSerializedAtPublishTime() {
        byte[] binary = {0, -1, '\\', '"'};
        List<String> items = new ArrayList<>(List.of("tea"));
        fixture.runInTransaction(() -> {
            Stream.of(binary, "žluťoučký 🐎\0", "", null, new Order(7, items))
                    .forEach(payload -> fixture.publisher.publish(EVENT.payload(payload)));
            binary[0] = 1;
            items.clear();
        });
        fixture.drainQueue();

        assertThat(fixture.sink.deliveredRecords)
                .extracting(OutboxRecord::payload)
                .containsExactly(
                        new byte[] {0, -1, '\\', '"'},
                        "žluťoučký 🐎\0".getBytes(UTF_8),
                        new byte[0],
                        null,
                        "{\"id\":7,\"items\":[\"tea\"]}".getBytes(UTF_8));
    }

    @Test
    void recordContainsIdTypeAndUserHeaders() {
        String key = "'); DROP TABLE x; -- {\"\0";
        UUID id = fixture.transactionTemplate.execute(status -> fixture.publisher.publish(
                EVENT.key(key).type("Placed").header("a", "1").header("a", "2").header("none", (byte[]) null)));
        fixture.drainQueue();

        OutboxRecord record = fixture.sink.deliveredRecords.getFirst();
        assertThat(id.version()).isEqualTo(7);
        assertThat(record.key()).asString(UTF_8).isEqualTo(key);
        assertThat(record.headers())
                .extracting(Header::name, Header::text)
                .containsExactly(
                        tuple("id", id.toString()),
                        tuple("type", "Placed"),
                        tuple("a", "1"),
                        tuple("a", "2"),
                        tuple("none", null));
    }

    @Test
    void rejectedEventDoesNotAffectOtherEventsOfTransaction() {
        fixture.runInTransaction(() -> {
            fixture.publisher.publish(EVENT.payload("before"));
            assertThatThrownBy(() -> fixture.publisher.publish(EVENT.payload(new byte[1 << 20])))
                    .hasMessageContainingAll("too large", "outbox.kafka.max.request.size");
            assertThatThrownBy(() -> fixture.publisher.publish(EVENT.payload(new Unserializable("secret"))))
                    .hasMessageContainingAll("Cannot serialise", "Unserializable", "orders")
                    .hasMessageNotContaining("secret");
            fixture.publisher.publish(EVENT.payload("after"));
        });

        assertThat(fixture.drainQueue()).containsExactly("before", "after");
    }

    @Test
    void publishOnlyInstanceEnforcesSizeLimitAndStartsNoRelay() {
        Outbox publishOnly = fixture.createInstance(builder -> builder.relayEnabled(false));
        publishOnly.startRelay();

        assertThat(publishOnly.isRelayRunning()).isFalse();
        fixture.runInTransaction(() -> {
            assertThatThrownBy(() -> publishOnly.publisher().publish(EVENT.payload(new byte[1 << 20])))
                    .hasMessageContaining("too large");
            assertThatThrownBy(() -> publishOnly.publisher().publish(EVENT.payload(42)))
                    .hasMessageContaining("no PayloadSerializer");
        });
    }

    @Test
    void pendingBytesAreLimitedAndLargeBatchPreservesOrder() {
        String padding = " ".repeat(1_000_000);
        fixture.runInTransaction(() -> {
            Stream.of(OutboxFixture.generateNumbers(12))
                    .forEach(number -> fixture.publisher.publish(EVENT.payload(number + padding)));
            assertThatThrownBy(() -> fixture.publisher.publish(EVENT.payload(padding)))
                    .hasMessageContaining("outbox.publish.max-pending-bytes");
        });

        assertThat(fixture.drainQueue()).map(String::strip).containsExactly(OutboxFixture.generateNumbers(12));
    }

    record Order(int id, List<String> items) {}

    record Unserializable(String value) {
        @Override
        public String value() {
            throw new IllegalStateException(value);
        }
    }
}
