package io.outbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * An event to publish. It is immutable: each setter returns a modified copy, or throws {@link IllegalArgumentException}
 * for an invalid value.
 */
public final class OutboxEvent {

    private final @Nullable UUID id;
    private final String topic;
    private final byte @Nullable [] key;
    private final byte @Nullable [] type;
    private final List<Header> headers;
    private final @Nullable Object payload;
    private final @Nullable Instant deliverAt;

    private OutboxEvent(
            @Nullable UUID id,
            String topic,
            byte @Nullable [] key,
            byte @Nullable [] type,
            List<Header> headers,
            @Nullable Object payload,
            @Nullable Instant deliverAt) {
        this.id = id;
        this.topic = topic;
        this.key = key;
        this.type = type;
        this.headers = headers;
        this.payload = payload;
        this.deliverAt = deliverAt;
    }

    /** Creates an event for {@code topic} with no key, type, headers or payload. */
    public static OutboxEvent to(String topic) {
        return new OutboxEvent(
                null,
                TopicNames.validate(requireNonNull(topic, "topic must not be null")),
                null,
                null,
                List.of(),
                null,
                null);
    }

    /** Creates the event that the {@link PublishToOutbox} annotation of {@code domainEvent} declares. */
    public static OutboxEvent of(Object domainEvent) {
        return DomainEventMapping.createEvent(requireNonNull(domainEvent, "domainEvent must not be null"));
    }

    /**
     * Sets the id, which {@code publish} otherwise generates. Consumers deduplicate by it, so it must be unique among
     * distinct events. The outbox does not deduplicate: publishing an id twice delivers two events.
     */
    public OutboxEvent id(UUID id) {
        return new OutboxEvent(
                requireNonNull(id, "id must not be null"), topic, key, type, headers, payload, deliverAt);
    }

    public @Nullable UUID id() {
        return id;
    }

    /** Events with the same topic and key are delivered in order. Events without a key have no order. */
    public OutboxEvent key(@Nullable String key) {
        return new OutboxEvent(
                id,
                topic,
                key == null ? null : StrictUtf8Encoder.encode(key, "key"),
                type,
                headers,
                payload,
                deliverAt);
    }

    public @Nullable String key() {
        return key == null ? null : new String(key, UTF_8);
    }

    /** Sets the value of header {@code type}. An object payload has a {@linkplain EventTypes default}. */
    public OutboxEvent type(@Nullable String type) {
        return new OutboxEvent(
                id,
                topic,
                key,
                type == null ? null : StrictUtf8Encoder.encode(type, "type"),
                headers,
                payload,
                deliverAt);
    }

    public @Nullable String type() {
        return type == null ? null : new String(type, UTF_8);
    }

    /** Adds a header with UTF-8 text. The names {@code id} and {@code type} are reserved. */
    public OutboxEvent header(String name, String value) {
        requireNonNull(value, () -> "value of header " + name + " must not be null");
        return header(name, StrictUtf8Encoder.encode(value, "value of header " + name));
    }

    /** Adds a header with a binary value. The names {@code id} and {@code type} are reserved. */
    public OutboxEvent header(String name, byte @Nullable [] value) {
        Header header = new Header(name, value == null ? null : value.clone());
        StrictUtf8Encoder.encode(name, "header name");
        if (name.equals(Header.ID) || name.equals(Header.TYPE)) {
            throw new IllegalArgumentException(
                    "The header name \"" + name + "\" is reserved for the event " + name + ". Choose another name"
                            + (name.equals(Header.TYPE) ? ", or call type(...)." : ", or call id(...)."));
        }
        List<Header> newHeaders = new ArrayList<>(headers);
        newHeaders.add(header);
        return new OutboxEvent(id, topic, key, type, List.copyOf(newHeaders), payload, deliverAt);
    }

    /**
     * Sets the payload. A {@code byte[]} is copied, a {@code String} is encoded as UTF-8, {@code null} is a tombstone,
     * and any other object is passed to the {@link PayloadSerializer} by {@code publish}.
     */
    public OutboxEvent payload(@Nullable Object payload) {
        Object storedPayload = switch (payload) {
            case byte[] bytes -> bytes.clone();
            case String text -> StrictUtf8Encoder.encode(text, "payload");
            case null, default -> payload;
        };
        return new OutboxEvent(id, topic, key, type, headers, storedPayload, deliverAt);
    }

    /**
     * Returns the bytes of a {@code byte[]} or {@code String} payload, which must not be modified, or else the object.
     */
    public @Nullable Object payload() {
        return payload;
    }

    /**
     * Delays the event until the database clock reaches {@code time}. Until then it does not block later events with
     * its key, and can be {@linkplain OutboxPublisher#cancel cancelled}.
     */
    public OutboxEvent deliverAt(@Nullable Instant time) {
        return new OutboxEvent(
                id,
                topic,
                key,
                type,
                headers,
                payload,
                time == null ? null : TimestampValidator.validateTimestamp(time));
    }

    public @Nullable Instant deliverAt() {
        return deliverAt;
    }

    public String topic() {
        return topic;
    }

    /** Returns the headers in insertion order. */
    public List<Header> headers() {
        return headers;
    }

    @Override
    public String toString() {
        return "OutboxEvent[topic=" + topic + ", type=" + type() + "]";
    }
}
