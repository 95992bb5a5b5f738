package io.outbox.jdbc.internal.store;

import static java.util.Objects.requireNonNull;

import io.outbox.sink.OutboxRecord;
import org.jspecify.annotations.Nullable;

/**
 * A queued or held row, as read under its lane's lock.
 *
 * @param locator finds the row again within this transaction; its format is specific to the store
 * @param size the bytes of the key, the headers and the payload
 * @param followsHeld whether a queued event's key has held events
 * @param loaded {@code null} for a large event until it is loaded, so that a read is bounded in bytes
 */
public record StoredEvent(
        int lane,
        long position,
        String locator,
        int size,
        boolean followsHeld,
        @Nullable OutboxRecord loaded) {

    public OutboxRecord record() {
        return requireNonNull(loaded, "The event has not been loaded");
    }

    /** As the ordering key, but equal for two reads of an event without a key. */
    public Object getKeyIdentity() {
        return record().key() == null ? position : record().orderingKey();
    }

    public StoredEvent withRecord(OutboxRecord record) {
        return new StoredEvent(lane, position, locator, size, followsHeld, record);
    }
}
