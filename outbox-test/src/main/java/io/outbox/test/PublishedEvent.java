package io.outbox.test;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Header;
import io.outbox.OutboxException;
import io.outbox.PayloadSerializer;
import io.outbox.ReceivedEvent;
import io.outbox.sink.OutboxRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An event as a consumer would receive it: serialised, and with all of its headers. */
public final class PublishedEvent {
    /** For a stable sort: a delayed event is ordered by its due time. */
    static final Comparator<PublishedEvent> QUEUE_ORDER =
            Comparator.comparing(event -> Objects.requireNonNullElse(event.deliverAt, Instant.MIN));

    /** Numbers the calls of {@code publish}, since ids can repeat. Neither listeners nor assertions see it. */
    static final String SEQUENCE_HEADER = "outbox-test";

    private final long sequenceNumber;
    private final OutboxRecord record;
    private final ReceivedEvent<byte[]> event;
    private final @Nullable Instant deliverAt;
    private final @Nullable PayloadSerializer serializer;

    PublishedEvent(OutboxRecord stored, @Nullable Instant deliverAt, @Nullable PayloadSerializer serializer) {
        List<Header> headers = new ArrayList<>(stored.headers());
        sequenceNumber = headers.stream()
                .filter(header -> header.name().equals(SEQUENCE_HEADER))
                .mapToLong(header -> Long.parseLong(String.valueOf(header.text())))
                .findFirst()
                .orElse(0);
        headers.removeIf(header -> header.name().equals(SEQUENCE_HEADER));
        this.record = new OutboxRecord(
                stored.id(),
                stored.topic(),
                stored.key(),
                stored.payload(),
                List.copyOf(headers),
                stored.partition(),
                stored.timestamp());
        this.event = new ReceivedEvent<>(record.id(), record.topic(), decodeUtf8(record.key()), record.headers(), null);
        this.deliverAt = deliverAt;
        this.serializer = serializer;
    }

    public String id() {
        return event.id();
    }

    public String topic() {
        return event.topic();
    }

    public @Nullable String key() {
        return event.key();
    }

    public @Nullable String type() {
        return event.type();
    }

    public List<Header> headers() {
        return event.headers();
    }

    /** The last header of this name, read as UTF-8. */
    public @Nullable String header(String name) {
        return event.header(name);
    }

    /** {@code null} unless the event is delayed. */
    public @Nullable Instant deliverAt() {
        return deliverAt;
    }

    /** The payload as {@code byte[]}, as {@code String}, or read back by the serialiser; {@code null} for a tombstone. */
    public <T> @Nullable T payload(Class<T> type) {
        byte[] bytes = record.payload();
        if (bytes == null || type == byte[].class) {
            return type.cast(bytes);
        }
        if (type == String.class) {
            return type.cast(decodeUtf8(bytes));
        }
        if (serializer == null) {
            throw new OutboxException("Cannot read a " + type.getName() + ": the outbox has no PayloadSerializer.");
        }
        return serializer.deserialize(topic(), headers(), bytes, type);
    }

    /** {@code deliverAt} has been rounded up to a microsecond. */
    boolean isDueBy(Instant time) {
        return deliverAt == null || !deliverAt.minusNanos(999).isAfter(time);
    }

    /** Equal for the copies of one event in several subscriptions. */
    String getIdentity() {
        return id() + "/" + sequenceNumber;
    }

    boolean isDelayedAndPublishedBefore(PublishedEvent other) {
        return deliverAt != null && sequenceNumber < other.sequenceNumber;
    }

    OutboxRecord record() {
        return record;
    }

    /** Includes the payload, for assertion failure messages. */
    @Override
    public String toString() {
        return topic() + "[key=" + key() + ", type=" + type() + "] " + decodeUtf8(record.payload());
    }

    private static @Nullable String decodeUtf8(byte @Nullable [] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }
}
