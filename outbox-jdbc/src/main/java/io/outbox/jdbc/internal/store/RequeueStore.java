package io.outbox.jdbc.internal.store;

import io.outbox.Replay;
import java.time.Duration;

/** Fills the queue from the delayed events and from history, in bounded batches of at least one event. */
public interface RequeueStore {

    /**
     * Takes {@link JdbcAdminStore#lockOutbox} unless another transaction holds it, and moves due events into the queue, by
     * due time and then in insertion order. An unroutable event is postponed by {@code postponement}.
     */
    ReleaseResult releaseDueEvents(BatchLimit limit, Duration postponement);

    /**
     * Scans the first rows of history in {@code range}, and enqueues, marked as replayed, those that match {@code replay}
     * and the subscription's topics. Requires {@link JdbcAdminStore#lockOutbox}.
     */
    ReplayResult replayBatch(int subscription, Replay replay, PositionRange range, BatchLimit limit);

    /** The maximum number of rows that a batch scans, and the number of bytes after which it ends. */
    record BatchLimit(int rows, long bytes) {}

    record ReleaseResult(long events, long postponed) {}

    /** The positions above {@code after}, up to and including {@code last}. */
    record PositionRange(long after, long last) {}

    /** The number of enqueued events, and the last position that was scanned. */
    record ReplayResult(long events, long position) {}
}
