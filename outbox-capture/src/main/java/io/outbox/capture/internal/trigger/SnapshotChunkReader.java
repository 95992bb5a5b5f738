package io.outbox.capture.internal.trigger;

import static java.util.stream.Collectors.joining;

import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Catalog.Condition;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.trigger.CaptureCheckpoint.Phase;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Reads one chunk of a snapshot, in the caller's transaction.
 *
 * <p>A row is recorded while it is share-locked, so its position follows every change that it reflects and precedes all
 * others. The reader never waits for a row lock while it holds another, so it cannot deadlock a writer.
 */
record SnapshotChunkReader(
        JdbcTemplate jdbc, Catalog catalog, TriggerDialect dialect, TriggerSpec spec, CaptureCheckpoint checkpoint) {

    CaptureCheckpoint readChunk(int size) {
        String from = buildFromClause();
        CaptureCheckpoint complete = checkpoint.withPhase(Phase.STREAMING);
        if (spec.table().key().isEmpty()) {
            // Without a primary key there is no cursor, and no event that a row could overwrite.
            dialect.recordRows(spec, new Condition(from, List.of()));
            return complete;
        }
        List<List<String>> keys = queryKeys(buildRange(from, List.of(), " LIMIT " + size));
        if (keys.isEmpty()) {
            return complete;
        }
        String lockClause = " " + dialect.getShareLockClause() + " SKIP LOCKED";
        Set<List<String>> locked =
                new HashSet<>(queryKeys(buildRange(from, keys.getLast(), " LIMIT " + size + lockClause)));
        int lockedCount = (int) keys.stream().takeWhile(locked::contains).count();
        if (lockedCount == 0) {
            return checkpoint;
        }
        List<String> lastKey = keys.get(lockedCount - 1);
        // No LIMIT, because rows inserted into the range since the first query must not displace a locked one.
        int readCount = dialect.recordRows(spec, buildRange(from, lastKey, lockClause));
        return lockedCount == keys.size() && lockedCount < size
                ? complete
                : checkpoint.advanceCursor(lastKey, readCount);
    }

    /** Waits for the lock of the next row. With SKIP LOCKED, a row that is updated continuously would never be read. */
    CaptureCheckpoint readLockedRow() {
        String from = buildFromClause();
        List<List<String>> keys = queryKeys(buildRange(from, List.of(), " LIMIT 1"));
        if (keys.isEmpty()) {
            return checkpoint;
        }
        String equality = joinKeyColumns(
                column -> catalog.qualifyColumn(column) + " = " + catalog.buildParameterSql(column), " AND ");
        Condition row =
                new Condition(from + " WHERE " + equality + " " + dialect.getShareLockClause(), keys.getFirst());
        queryKeys(row);
        return checkpoint.advanceCursor(keys.getFirst(), dialect.recordRows(spec, row));
    }

    private String buildFromClause() {
        return "FROM " + dialect.buildTableReference(spec.tableName()) + " t";
    }

    private Condition buildRange(String from, List<String> upperBound, String suffix) {
        Condition range = catalog.buildRange(spec.table().keyColumns(), checkpoint.cursor(), upperBound);
        String order = joinKeyColumns(catalog::qualifyColumn, ", ");
        return new Condition(from + " WHERE " + range.sql() + " ORDER BY " + order + suffix, range.arguments());
    }

    private List<List<String>> queryKeys(Condition fromClause) {
        return fromClause.query(jdbc, "SELECT " + joinKeyColumns(catalog::buildTextSql, ", ") + " ", "", (row, _) -> {
            List<String> values = new ArrayList<>();
            for (int index = 1; index <= spec.table().key().size(); index++) {
                values.add(row.getString(index));
            }
            return values;
        });
    }

    private String joinKeyColumns(Function<Column, String> expression, String delimiter) {
        return spec.table().keyColumns().stream().map(expression).collect(joining(delimiter));
    }
}
