package io.outbox.jdbc.internal.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.uuid.Generators;
import com.fasterxml.uuid.NoArgGenerator;
import io.outbox.EventTypes;
import io.outbox.Header;
import io.outbox.OutboxEvent;
import io.outbox.OutboxException;
import io.outbox.PayloadSerializer;
import io.outbox.jdbc.OutboxObserver;
import io.outbox.jdbc.internal.admin.SubscriptionRegistry;
import io.outbox.jdbc.internal.store.EventWriter;
import io.outbox.jdbc.spi.HeaderCodec;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.sink.SizeLimit;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Serialises and validates an event, and generates its id. */
public final class EventEncoder {

    private final NoArgGenerator idGenerator = Generators.timeBasedEpochGenerator();
    private final @Nullable PayloadSerializer serializer;
    private final SizeLimit brokerSizeLimit;
    private final SubscriptionRegistry subscriptions;
    private final EventWriter writer;
    private final OutboxObserver observer;

    public EventEncoder(
            @Nullable PayloadSerializer serializer,
            SizeLimit brokerSizeLimit,
            SubscriptionRegistry subscriptions,
            EventWriter writer,
            OutboxObserver observer) {
        this.serializer = serializer;
        this.brokerSizeLimit = brokerSizeLimit;
        this.subscriptions = subscriptions;
        this.writer = writer;
        this.observer = observer;
    }

    UUID resolveId(OutboxEvent event) {
        UUID id = event.id();
        return id == null ? idGenerator.generate() : id;
    }

    /** Uses {@code connection} only to reload the routing table before it rejects the event. */
    SerializedEvent encode(UUID id, OutboxEvent event, Supplier<Connection> connection) {
        List<Header> headers = new ArrayList<>(event.headers());
        byte[] payload = switch (event.payload()) {
            case null -> null;
            case byte[] bytes -> bytes;
            case Object object -> serializePayload(event.topic(), headers, object);
        };
        observer.onPublish(event.topic(), headers);
        Object payloadObject = event.payload();
        String type = event.type() == null && payloadObject != null
                ? EventTypes.getTypeName(payloadObject.getClass())
                : event.type();
        if (type != null) {
            headers.addFirst(new Header(Header.TYPE, type.getBytes(UTF_8)));
        }
        String key = event.key();
        SerializedEvent encoded = new SerializedEvent(
                id.toString(),
                event.topic(),
                key == null ? null : key.getBytes(UTF_8),
                HeaderCodec.encode(headers),
                payload,
                null,
                null,
                event.deliverAt());
        if (findValidationError(encoded, subscriptions.getCachedRoutingTable()) != null) {
            String error = findValidationError(encoded, subscriptions.read(connection.get()));
            if (error != null) {
                throw new OutboxException("Cannot publish to topic \"" + event.topic() + "\": " + error);
            }
        }
        return encoded;
    }

    private @Nullable String findValidationError(SerializedEvent event, RoutingTable routingTable) {
        if (routingTable.isUnroutable(event.topic())) {
            return "it is in outbox.local-topics and has no listener. Register one, or call OutboxAdmin.removeLocalTopic.";
        }
        SizeLimit limit = routingTable.isLocal(event.topic()) ? writer.sizeLimit() : brokerSizeLimit;
        return event.size() <= limit.bytes()
                ? null
                : "the event is too large: size=" + event.size() + " bytes including key and headers, limit="
                        + limit.bytes() + " (" + limit.setting()
                        + "). Reduce the payload, or raise the limit here and at the destination.";
    }

    private byte @Nullable [] serializePayload(String topic, List<Header> headers, Object payload) {
        String errorPrefix = "Cannot serialise " + payload.getClass().getName() + " for topic " + topic;
        if (serializer == null) {
            throw new OutboxException(
                    errorPrefix + ": there is no PayloadSerializer. Configure one, or publish a byte[] or a String.");
        }
        byte[] bytes;
        try {
            bytes = serializer.serialize(topic, headers, payload);
        } catch (Throwable e) {
            // A checked exception, as Kotlin code can throw, would let @Transactional commit without the event.
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            // The message of the cause may contain the payload, so it is omitted.
            throw new OutboxException(
                    errorPrefix + ": " + e.getClass().getSimpleName()
                            + ". Make the type serialisable, configure another"
                            + " PayloadSerializer, or publish a byte[] or a String.",
                    e);
        }
        for (Header header : headers) {
            if (header.name().equals(Header.ID) || header.name().equals(Header.TYPE)) {
                throw new OutboxException(errorPrefix + ": the serialiser adds the reserved header \"" + header.name()
                        + "\". Configure another header name.");
            }
        }
        // The serialiser may reuse its buffer before the commit.
        return bytes == null ? null : bytes.clone();
    }
}
