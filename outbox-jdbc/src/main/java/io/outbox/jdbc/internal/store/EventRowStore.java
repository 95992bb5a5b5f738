package io.outbox.jdbc.internal.store;

import io.outbox.sink.OutboxRecord;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The statements of a round that are alike for queued and held events. */
public interface EventRowStore {

    /**
     * Starts a round, as the first statement of {@code TransactionRunner.executePipelined}: applies the session setup,
     * locks free lanes that have work, and then reads their oldest events in a new snapshot.
     */
    ClaimedBatch claim(ClaimRequest request);

    /** Returns the records of {@code events}, by locator. */
    Map<String, OutboxRecord> load(List<StoredEvent> events);

    /** Returns the time since {@code event} entered the queue, by the database's clock. */
    Duration readAge(StoredEvent event);

    /** Deletes exactly these rows, or moves them to history, which has each event once. */
    void remove(List<StoredEvent> events, DeleteOptions options);

    /** With {@code asyncCommit} a database crash may undo the transaction, which saves waiting for the disk. */
    record DeleteOptions(boolean keepHistory, boolean asyncCommit) {}
}
