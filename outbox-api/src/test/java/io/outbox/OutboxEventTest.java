package io.outbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutboxEventTest {

    private final OutboxEvent event = OutboxEvent.to("orders");

    @ParameterizedTest
    @ValueSource(strings = {"", ".", "..", "two words", "orders\n", "objednávky", "a/b"})
    void rejectsInvalidTopic(String topic) {
        assertThatThrownBy(() -> OutboxEvent.to(topic))
                .hasMessageContaining("is illegal")
                .hasMessageNotContaining("\n");
    }

    @Test
    void limitsTopicLengthTo249Characters() {
        assertThat(OutboxEvent.to("t".repeat(249)).topic()).hasSize(249);
        assertThatThrownBy(() -> OutboxEvent.to("t".repeat(250))).hasMessageContaining("1 to 249");
    }

    @ParameterizedTest
    @ValueSource(strings = {"id", "type"})
    void rejectsReservedHeaderName(String name) {
        assertThatThrownBy(() -> event.header(name, "mine")).hasMessageContaining("reserved");
    }

    @Test
    void rejectsUnpairedSurrogate() {
        String unpairedSurrogate = "🐎".substring(0, 1);
        List<Function<String, OutboxEvent>> setters = List.of(
                event::key,
                event::type,
                event::payload,
                text -> event.header("h", text),
                text -> event.header(text, "v"));

        assertThat(setters)
                .allSatisfy(setter -> assertThatThrownBy(() -> setter.apply(unpairedSurrogate))
                        .hasMessageContaining("surrogate"));
    }

    @Test
    void settersDoNotModifyOriginal() {
        OutboxEvent changed = event.key("k").header("h", "v").payload("p");

        assertThat(changed.key()).isEqualTo("k");
        assertThat(event.key()).isNull();
        assertThat(event.headers()).isEmpty();
        assertThat(event.payload()).isNull();
    }
}
