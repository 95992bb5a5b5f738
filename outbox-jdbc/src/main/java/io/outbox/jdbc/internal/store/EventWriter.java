package io.outbox.jdbc.internal.store;

import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.sink.SizeLimit;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Writes events in the caller's transaction. */
public interface EventWriter {

    /** A statement's parameters are copied by the driver and the server, so a very large list is split. */
    long MAX_BATCH_BYTES = 4 << 20;

    /**
     * Inserts one row for each event and each subscription that matches its topic, with positions in the order of the
     * list. It fails for an unroutable topic.
     */
    void enqueue(Connection connection, List<SerializedEvent> events) throws SQLException;

    /** Stores events until they are due, numbered in the order of the list. */
    void insertDelayed(Connection connection, List<SerializedEvent> events) throws SQLException;

    /** Deletes a delayed event, and returns whether there was one. */
    boolean cancel(Connection connection, String id) throws SQLException;

    /** Returns the size of the largest event that the database accepts. */
    default SizeLimit sizeLimit() {
        return SizeLimit.LARGEST;
    }

    /** Whether transactions need a {@link RollbackGuard}. */
    default boolean rollsBackSilently() {
        return false;
    }

    /** As {@link #write}, but the session's last insert id stays the same, for a caller whose work continues. */
    default void writePreservingLastInsertId(Connection connection, List<SerializedEvent> events) throws SQLException {
        write(connection, events);
    }

    /** Writes any number of events, delayed or not. */
    default void write(Connection connection, List<SerializedEvent> events) throws SQLException {
        List<SerializedEvent> immediate = new ArrayList<>(events.size());
        List<SerializedEvent> delayed = new ArrayList<>();
        long bytes = 0;
        for (int i = 0; i < events.size(); i++) {
            SerializedEvent event = events.get(i);
            (event.dueAt() == null ? immediate : delayed).add(event);
            bytes += event.size();
            if (bytes >= MAX_BATCH_BYTES || i == events.size() - 1) {
                if (!immediate.isEmpty()) {
                    enqueue(connection, immediate);
                }
                if (!delayed.isEmpty()) {
                    insertDelayed(connection, delayed);
                }
                immediate.clear();
                delayed.clear();
                bytes = 0;
            }
        }
    }
}
