package io.outbox.capture.internal.trigger;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.outbox.capture.internal.trigger.TriggerDialect.TableFingerprint;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The progress of a table with triggers, stored as JSON in {@code outbox_capture.progress}.
 *
 * @param cursor the key of the last row that the snapshot has read; empty before the first row
 * @param rowCount the number of rows that the snapshot has read
 * @param addedColumns the columns that were added since the triggers were last known to be current
 */
public record CaptureCheckpoint(
        Phase phase,
        List<String> cursor,
        @JsonProperty("rows") long rowCount,
        @JsonProperty("added") List<String> addedColumns,
        @JsonProperty("storage") @Nullable TableFingerprint fingerprint) {

    static final CaptureCheckpoint INITIAL = new CaptureCheckpoint(Phase.INSTALLING, List.of(), 0, List.of(), null);

    public enum Phase {
        /** A snapshot that began before the triggers were committed would miss changes. */
        INSTALLING,
        SNAPSHOT,
        STREAMING,
        /** The triggers are being dropped, and the changes that they recorded are still to be sent. */
        REMOVING
    }

    CaptureCheckpoint withPhase(Phase value) {
        return new CaptureCheckpoint(value, List.of(), 0, addedColumns, fingerprint);
    }

    CaptureCheckpoint advanceCursor(List<String> key, int readCount) {
        return new CaptureCheckpoint(phase, key, rowCount + readCount, addedColumns, fingerprint);
    }

    CaptureCheckpoint withFingerprint(TableFingerprint value) {
        return new CaptureCheckpoint(phase, cursor, rowCount, addedColumns, value);
    }

    CaptureCheckpoint withAddedColumns(List<String> value) {
        return new CaptureCheckpoint(phase, cursor, rowCount, value, fingerprint);
    }
}
