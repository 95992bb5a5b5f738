package io.outbox.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProducerSettingsTest {

    private static final Map<String, String> CONNECTION_SETTINGS = Map.of("bootstrap.servers", "localhost:9092");

    @ParameterizedTest
    @CsvSource({
        "acks, 1, all",
        "acks, 0, all",
        "enable.idempotence, false, true",
        "retries, 0, 2147483647",
        "max.in.flight.requests.per.connection, 5, 1",
        "partitioner.ignore.keys, true, false",
        "partitioner.class, org.apache.kafka.clients.producer.RoundRobinPartitioner,",
        "transactional.id, tx,",
        "value.serializer, com.example.Missing, org.apache.kafka.common.serialization.ByteArraySerializer"
    })
    void unsafeSettingIsOverriddenIfInheritedAndRejectedIfExplicit(
            String name, String unsafeValue, String expectedValue) {
        assertThat(new ProducerSettings(Map.of(name, unsafeValue), CONNECTION_SETTINGS)
                        .toProducerConfig(1024)
                        .get(name))
                .isEqualTo(expectedValue);
        assertThatThrownBy(() -> KafkaSink.create(CONNECTION_SETTINGS, Map.of(name, unsafeValue)))
                .hasMessageStartingWith("outbox.kafka." + name + " cannot be");
    }

    @ParameterizedTest
    @CsvSource({
        "max-request-size, 1, Kafka's property names",
        "max.request.size, 1MB, max.request.size",
        "max.request.size, 10, must exceed 144 bytes",
        "compression.type, zip, compression.type",
        "buffer.memory, 1000, buffer.memory must be at least",
        "delivery.timeout.ms, 1, delivery.timeout.ms must be at least",
        "bootstrap.servers, kafka, host:port"
    })
    void validationErrorNamesTheSetting(String name, String value, String message) {
        assertThatThrownBy(() -> KafkaSink.create(CONNECTION_SETTINGS, Map.of(name, value)))
                .hasMessageContaining(message);
    }

    @Test
    void explicitSettingsOverrideInheritedSettings() {
        Map<String, Object> inherited = Map.of(
                "bootstrap.servers",
                "a:1",
                "plug.in",
                "x",
                "max.request.size",
                40_000_000,
                "compression.type",
                "gzip",
                "linger.ms",
                500,
                "interceptor.classes",
                "com.example.Missing");

        ProducerSettings settings = new ProducerSettings(inherited, Map.of("compression.type", "lz4", "acks", "-1"));

        assertThat(settings.toProducerConfig(1024))
                .containsAllEntriesOf(Map.of("plug.in", "x", "compression.type", "lz4", "buffer.memory", 80_000_000L))
                .doesNotContainEntry("linger.ms", 500)
                .doesNotContainKey("interceptor.classes");
        assertThat(settings.getInt("max.request.size")).isEqualTo(40_000_000);
    }
}
