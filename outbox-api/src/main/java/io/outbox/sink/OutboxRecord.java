package io.outbox.sink;

import io.outbox.Header;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An event as passed to a sink. Its arrays are not copied, and must not be modified.
 *
 * @param id the same in every delivery of the event
 * @param payload {@code null} for a tombstone
 * @param headers exactly the headers to send, {@code id} among them
 * @param partition {@code null} lets the sink choose by the key
 * @param timestamp in milliseconds since the epoch; {@code null} lets the sink choose
 */
@SuppressWarnings("ArrayRecordComponent") // A copy on each read would slow the relay, and records are never compared.
public record OutboxRecord(
        String id,
        String topic,
        byte @Nullable [] key,
        byte @Nullable [] payload,
        List<Header> headers,
        @Nullable Integer partition,
        @Nullable Long timestamp) {

    /** Returns a value that is equal for two records if and only if they must be delivered in order. */
    public Object orderingKey() {
        return key == null ? new Keyless(this) : new Keyed(topic, ByteBuffer.wrap(key));
    }

    @Override
    public String toString() {
        return "OutboxRecord[id=" + id + ", topic=" + topic + "]";
    }

    private record Keyed(String topic, ByteBuffer key) {}

    private record Keyless(OutboxRecord record) {}
}
