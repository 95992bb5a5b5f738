package io.outbox.capture.internal.poll;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.outbox.capture.internal.catalog.ColumnFilter;
import io.outbox.capture.internal.catalog.Table;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** The progress of a polled source. It is stored as JSON in the transaction that enqueues the events. */
final class PollCheckpoint {

    @JsonProperty("swept")
    public boolean initialScanComplete;

    /** Whether the first full scan only stores hashes. */
    @JsonProperty("silent")
    public boolean suppressEvents;

    /** The number of rows in {@link RowHashStore}. */
    @JsonProperty("seen")
    public long rowCount;

    /** The greatest position that has been read in the order of the cursor column. */
    @JsonProperty("head")
    public List<String> cursor = List.of();

    @JsonProperty("trails")
    public List<RescanCursor> rescans = List.of();

    @JsonProperty("sweep")
    public FullScanState fullScan = new FullScanState();

    /** The time of events whose rows may not have been marked as done in another database; otherwise 0. */
    public long inDoubtMicros;

    public @Nullable String problem;

    /** The accumulated exclusions; {@code null} if there have been none. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public @Nullable ColumnFilter columnFilter;

    /** The definition at the last poll, against which renames are detected; {@code null} as {@link #columnFilter} is. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public @Nullable Table table;

    /** Reads {@code (position, target]} again, {@code lagMillis} after the cursor had reached {@code target}. */
    static final class RescanCursor {
        public long lagMillis;
        public List<String> position = List.of();
        public List<String> target = List.of();

        @JsonProperty("since")
        public long waitStartMillis;
    }

    /** A scan of the whole table, followed by a scan of the stored keys if rows were deleted. */
    static final class FullScanState {
        public List<String> position = List.of();

        @JsonProperty("seekingGone")
        public boolean scanningStoredKeys;

        @JsonProperty("found")
        public long rowCount;

        /** Whether a row was deleted between reading its hash and loading its image. */
        @JsonProperty("vanished")
        public boolean hasMissingRows;

        @JsonProperty("busyMillis")
        public long elapsedMillis;

        @JsonProperty("since")
        public long waitStartMillis;

        @JsonProperty("lastMillis")
        public long previousDurationMillis;
    }

    static PollCheckpoint fromJson(@Nullable String json) {
        return json == null ? new PollCheckpoint() : JsonMapper.shared().readValue(json, PollCheckpoint.class);
    }

    String toJson() {
        return JsonMapper.shared().writeValueAsString(this);
    }
}
