package io.outbox.capture.internal.source;

import io.outbox.capture.source.CaptureStatus;
import java.util.List;

/** One kind of capture. Listing, removing and snapshots use the stored state, not this process's settings. */
public interface CaptureSource {

    /** Installs what the settings require, and registers its stages and periodic tasks. Called once. */
    void start();

    List<CaptureStatus> listStatuses();

    /** Removes the capture and its database objects, and returns whether it existed. */
    boolean removeCapture(String name);

    /** Restarts the snapshot of a table, and returns whether this source has it. */
    default boolean requestSnapshot(String name) {
        return false;
    }

    /** Ends the stored exclusion of {@code schema.table.column}, and returns whether there was one. */
    default boolean removeExclusion(String column) {
        return false;
    }

    /** Returns the SQL scripts that would reconcile the database with the settings, without running them. */
    default List<String> buildScripts() {
        return List.of();
    }
}
