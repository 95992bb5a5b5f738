package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.OutboxStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * For each lane, a position at or below which the queue has no rows and never will. Scans start above it, and so skip
 * the deleted rows that vacuum has not removed, which an old snapshot keeps without limit.
 *
 * <p>A position is <em>stable</em> once every transaction that could have allocated it has ended. A later database
 * snapshot shows all rows up to it, so a watermark can advance to the lower of that position and the lowest row less
 * one. A reader therefore takes a {@link Snapshot} before its query, and reports its findings against it.
 */
final class LowWatermarks {

    static final List<Long> ZERO = Collections.nCopies(OutboxStore.LANES, 0L);

    private final Map<Integer, List<Long>> bySubscription = new HashMap<>();
    private long generation;
    private SequenceState sequence = new SequenceState("", 0);
    private long stablePosition;
    private @Nullable PendingPosition pending;

    synchronized Snapshot takeSnapshot(Set<Integer> subscriptions) {
        Map<Integer, List<Long>> watermarks = new HashMap<>();
        subscriptions.forEach(id -> watermarks.put(id, bySubscription.getOrDefault(id, ZERO)));
        return new Snapshot(generation, sequence, stablePosition, watermarks);
    }

    /**
     * Returns whether a query that used {@code snapshot} is valid. If not, the watermarks are reset: after a crash,
     * deleted rows can be back, and positions can be allocated a second time.
     */
    synchronized boolean validate(Snapshot snapshot, SequenceState actual) {
        boolean valid = actual.epoch().equals(snapshot.sequence().epoch())
                && actual.lastPosition() >= snapshot.sequence().lastPosition();
        if (!valid && snapshot.generation() == generation) {
            reset(actual.epoch());
        }
        return valid;
    }

    synchronized void reset(String epoch) {
        generation++;
        sequence = new SequenceState(epoch, 0);
        stablePosition = 0;
        pending = null;
        bySubscription.clear();
    }

    /** {@code writers} were listed after {@code actual} was read, so whoever allocated its position is among them or has ended. */
    synchronized void recordWriters(Snapshot snapshot, SequenceState actual, Set<String> writers) {
        if (snapshot.generation() != generation) {
            return;
        }
        sequence = actual;
        if (writers.isEmpty()) {
            stablePosition = actual.lastPosition();
            pending = null;
        } else if (pending == null || Collections.disjoint(pending.writers(), writers)) {
            stablePosition = pending == null ? stablePosition : pending.position();
            pending = new PendingPosition(actual.lastPosition(), writers);
        }
    }

    /** Takes, for some lanes, a position below which no row is left. The deletes must have committed. */
    synchronized void advance(Snapshot snapshot, int subscription, Map<Integer, Long> lowestPositionByLane) {
        if (snapshot.generation() != generation) {
            return;
        }
        List<Long> watermarks = new ArrayList<>(bySubscription.getOrDefault(subscription, ZERO));
        lowestPositionByLane.forEach((lane, lowest) ->
                watermarks.set(lane, Math.max(watermarks.get(lane), Math.min(snapshot.stablePosition(), lowest - 1))));
        bySubscription.put(subscription, watermarks);
    }

    /** The watermarks of some subscriptions at one moment, with one entry for each lane. */
    record Snapshot(long generation, SequenceState sequence, long stablePosition, Map<Integer, List<Long>> watermarks) {
        List<Long> getWatermarks(int subscription) {
            return watermarks.getOrDefault(subscription, ZERO);
        }
    }

    /**
     * @param epoch changes when the server crashes, restarts or is replaced, and when the sequence is restarted
     * @param lastPosition the highest position allocated so far
     */
    record SequenceState(String epoch, long lastPosition) {}

    /** A position that becomes stable when all of {@code writers} have ended. */
    private record PendingPosition(long position, Set<String> writers) {}
}
