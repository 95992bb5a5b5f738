package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.QueueStore;
import java.util.List;
import java.util.Set;

/** Gives tests in other packages the low watermarks of the broker's subscription. */
public final class LowWatermarksProbe {

    private LowWatermarksProbe() {}

    /** A store without watermarks scans from zero. */
    public static List<Long> getWatermarks(QueueStore queue) {
        return queue instanceof PostgreSqlQueueStore store
                ? store.watermarks.takeSnapshot(Set.of(0)).getWatermarks(0)
                : LowWatermarks.ZERO;
    }

    public static String getEpoch(QueueStore queue) {
        return ((PostgreSqlQueueStore) queue)
                .watermarks
                .takeSnapshot(Set.of())
                .sequence()
                .epoch();
    }
}
