package io.outbox.capture.internal.change;

import io.outbox.capture.change.Operation;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One change of a row. The rows are as {@link RowImageParser} reads them.
 *
 * @param sequenceNumber with {@code micros}, identifies the change within its table and determines its event ids
 * @param micros the time of the change, in microseconds since the epoch
 */
public record RowChange(
        Operation operation,
        @Nullable Map<String, @Nullable Object> before,
        @Nullable Map<String, @Nullable Object> after,
        long sequenceNumber,
        long micros,
        @Nullable Long transaction) {

    /** Returns the columns in the row image; empty for a truncate. */
    public Set<String> columnNames() {
        Map<String, @Nullable Object> row = after == null ? before : after;
        return row == null ? Set.of() : row.keySet();
    }
}
