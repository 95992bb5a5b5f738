package io.outbox.kafka;

import io.outbox.Header;
import io.outbox.OutboxException;
import io.outbox.PayloadSerializer;
import java.util.List;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * Serialises payloads with a Kafka serialiser, such as one for Avro, Protobuf or a schema registry. Headers that it adds are
 * sent. The caller configures and closes the serialiser.
 */
public final class KafkaPayloadSerializer implements PayloadSerializer {

    private final Serializer<Object> serializer;
    private final @Nullable Deserializer<?> deserializer;

    @SuppressWarnings("unchecked") // A payload of another type fails in the serialiser, and publish reports that.
    private KafkaPayloadSerializer(Serializer<?> serializer, @Nullable Deserializer<?> deserializer) {
        this.serializer = (Serializer<Object>) serializer;
        this.deserializer = deserializer;
    }

    /** Creates an instance that cannot deserialise. */
    public static PayloadSerializer of(Serializer<?> serializer) {
        return new KafkaPayloadSerializer(serializer, null);
    }

    public static PayloadSerializer of(Serializer<?> serializer, Deserializer<?> deserializer) {
        return new KafkaPayloadSerializer(serializer, deserializer);
    }

    @Override
    public byte @Nullable [] serialize(String topic, List<Header> headers, Object payload) {
        Headers kafkaHeaders = toKafkaHeaders(headers);
        byte[] bytes = serializer.serialize(topic, kafkaHeaders, payload);
        headers.clear();
        kafkaHeaders.forEach(header -> headers.add(new Header(header.key(), header.value())));
        return bytes;
    }

    @Override
    public <T> @Nullable T deserialize(String topic, List<Header> headers, byte[] payload, Class<T> type) {
        if (deserializer == null) {
            throw new OutboxException("Cannot deserialise a payload of topic " + topic
                    + ". Pass a Deserializer to KafkaPayloadSerializer.of.");
        }
        // Unlike serialisers, which a producer shares between threads, deserialisers need not be thread-safe.
        synchronized (deserializer) {
            return type.cast(deserializer.deserialize(topic, toKafkaHeaders(headers), payload));
        }
    }

    @Override
    public boolean canDeserialize() {
        return deserializer != null;
    }

    private static Headers toKafkaHeaders(List<Header> headers) {
        Headers result = new RecordHeaders();
        headers.forEach(header -> result.add(header.name(), header.value()));
        return result;
    }
}
