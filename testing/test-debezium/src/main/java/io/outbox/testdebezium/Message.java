package io.outbox.testdebezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What Kafka Connect would send for one record.
 *
 * @param error why a transform or a converter failed, which would stop the connector; the rest is then empty
 */
@SuppressWarnings("ArrayRecordComponent") // Tests compare the parts.
public record Message(
        String topic,
        @Nullable Integer partition,
        @Nullable Long timestamp,
        byte @Nullable [] key,
        byte @Nullable [] value,
        List<Header> headers,
        @Nullable String error) {

    public record Header(String name, byte @Nullable [] value) {}

    public @Nullable String keyText() {
        return key == null ? null : new String(key, UTF_8);
    }

    public @Nullable String valueText() {
        return value == null ? null : new String(value, UTF_8);
    }
}
