package io.outbox;

import java.sql.Connection;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Publishes events as part of a database transaction: an event exists if and only if its transaction commits. Where
 * that cannot be guaranteed, {@code publish} throws, and the event is discarded. Thread-safe.
 */
public interface OutboxPublisher {

    /** Equivalent to {@code publish(OutboxEvent.to(topic).key(key).payload(payload))}. */
    default UUID publish(String topic, @Nullable String key, @Nullable Object payload) {
        return publish(OutboxEvent.to(topic).key(key).payload(payload));
    }

    /**
     * Serialises the event now, and writes it just before the current Spring transaction commits.
     *
     * @return the event's id, which every delivery of it carries in the header {@code id}
     * @throws OutboxException if there is no transaction, if it is read-only, finished or on another data source, if
     *     the event is too large or cannot be serialised, or if its topic is local and has no listener
     */
    UUID publish(OutboxEvent event);

    /**
     * Writes the event immediately, in the connection's transaction; the caller commits. First acquire the row locks
     * that serialise your transactions. If the connection is that of the current Spring transaction, this is the same as {@link
     * #publish(OutboxEvent)}.
     *
     * @throws OutboxException if the connection is in auto-commit or the write fails, or if the event is too large or
     *     cannot be serialised
     */
    UUID publish(Connection connection, OutboxEvent event);

    /**
     * Cancels a delayed event as part of the current Spring transaction.
     *
     * @return {@code false} if no delayed event has this {@code id}, for example because it is already queued
     * @throws OutboxException if there is no transaction, or if it is read-only, finished or on another data source
     */
    boolean cancel(UUID id);
}
