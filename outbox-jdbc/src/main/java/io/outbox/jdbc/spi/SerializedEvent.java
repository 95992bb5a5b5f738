package io.outbox.jdbc.spi;

import io.outbox.sink.OutboxRecord;
import io.outbox.sink.SizeLimit;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An event that is ready to be written.
 *
 * @param headers as {@link HeaderCodec} encodes them
 * @param dueAt when a delayed event enters the queue
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and never seen by users.
public record SerializedEvent(
        String id,
        String topic,
        byte @Nullable [] key,
        byte @Nullable [] headers,
        byte @Nullable [] payload,
        @Nullable Integer partition,
        @Nullable Long timestamp,
        @Nullable Instant dueAt) {

    public SerializedEvent(
            String id,
            String topic,
            byte @Nullable [] key,
            byte @Nullable [] headers,
            byte @Nullable [] payload,
            @Nullable Integer partition,
            @Nullable Long timestamp) {
        this(id, topic, key, headers, payload, partition, timestamp, null);
    }

    /** As a sink gets it. */
    public OutboxRecord toRecord() {
        return new OutboxRecord(id, topic, key, payload, HeaderCodec.decode(id, headers), partition, timestamp);
    }

    /** As {@link SizeLimit} defines it. */
    public long size() {
        return SizeLimit.EVENT_OVERHEAD + length(key) + length(headers) + length(payload);
    }

    private static long length(byte @Nullable [] bytes) {
        return bytes == null ? 0 : bytes.length;
    }
}
