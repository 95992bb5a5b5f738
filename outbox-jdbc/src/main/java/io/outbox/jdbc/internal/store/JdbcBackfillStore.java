package io.outbox.jdbc.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adds events to a subscription's queue at their original positions, and so ahead of later events. */
public class JdbcBackfillStore {

    private static final int BATCH_SIZE = 1000;
    private static final long BATCH_BYTES = 16 << 20;
    private static final String CONTENT_COLUMNS = "id, topic, \"key\", headers, payload, \"partition\", timestamp_ms";

    protected final SqlExecutor sql;
    private final EventColumns columns;

    /** For a schema in which the rows of one event share {@code history_key}. */
    public JdbcBackfillStore(SqlExecutor sql) {
        this(sql, new EventColumns("history_key", "history_key IS NOT NULL", "history_key", "history_key"));
    }

    protected JdbcBackfillStore(SqlExecutor sql, EventColumns columns) {
        this.sql = sql;
        this.columns = columns;
    }

    /** Returns the sources of past events in the order in which events move, so that a scan misses none that moves. */
    public List<Source> listSources(List<Integer> subscriptions) {
        List<Source> sources = new ArrayList<>();
        for (int id : subscriptions) {
            for (int lane = 0; lane < OutboxStore.LANES; lane++) {
                sources.add(new Source(
                        OutboxTable.EVENT,
                        "subscription = %s AND lane = %s AND %s".formatted(id, lane, columns.isNotReplayed())));
            }
            sources.add(
                    new Source(OutboxTable.HELD, "subscription = %s AND %s".formatted(id, columns.isNotReplayed())));
        }
        sources.add(new Source(OutboxTable.HISTORY, "1 = 1"));
        return sources;
    }

    public long findLastPosition(Source source) {
        return sql.queryLong("SELECT max(position) FROM " + source.toSql());
    }

    /** Copies one batch of the events of {@code topic} above {@code afterPosition}, and returns the last position read. */
    public long copyBatch(Source source, String topic, long afterPosition, long lastPosition, int subscription) {
        sql.dialect.preferIndexScans(sql);
        String range = " FROM " + source.toSql() + " AND position > ? AND position <= ?";
        long endPosition = lastPosition;
        long bytes = 0;
        for (long[] row : sql.query(
                "SELECT position, octet_length(payload)" + range + " ORDER BY position LIMIT ?",
                row -> new long[] {row.getLong(1), row.getLong(2)},
                afterPosition,
                lastPosition,
                BATCH_SIZE)) {
            endPosition = row[0];
            bytes += row[1];
            if (bytes >= BATCH_BYTES) {
                break;
            }
        }
        List<@Nullable Object[]> rows = sql.query(
                "SELECT position, " + columns.markerValue() + ", " + CONTENT_COLUMNS + range + " AND topic = ?",
                row -> readCopy(row, subscription),
                afterPosition,
                endPosition,
                topic);
        String insert = "INSERT INTO io_outbox.outbox_event (subscription, lane, position, %s, %s)"
                .formatted(columns.marker(), CONTENT_COLUMNS);
        sql.insertRows(insert, "(?,?,?,?,?,?,?,?,?,?,?)", rows, true);
        return endPosition;
    }

    private @Nullable Object[] readCopy(ResultSet row, int subscription) throws SQLException {
        long position = row.getLong(1);
        byte[] key = row.getBytes(5);
        long lane = key == null ? position % OutboxStore.LANES : KeyHashes.computeLane(key);
        return SqlExecutor.toArguments(
                subscription,
                lane,
                position,
                row.getObject(2),
                sql.readText(row, 3),
                sql.readText(row, 4),
                key,
                row.getBytes(6),
                row.getBytes(7),
                row.getObject(8),
                row.getObject(9));
    }

    /** Deletes a batch of the rows that repeat an event of the subscription, and returns their count. */
    public long deleteDuplicates(int subscription) {
        String query = """
                SELECT d.subscription, d.lane, d.position FROM (
                    SELECT subscription, lane, position, row_number() OVER (PARTITION BY %1$s ORDER BY position) AS occurrence
                    FROM io_outbox.outbox_event WHERE subscription = ? AND %1$s IS NOT NULL) d
                WHERE d.occurrence > 1 LIMIT ?
                """.formatted(columns.identity());
        return sql.deleteByKeys(
                OutboxTable.EVENT,
                sql.query(query, row -> OutboxTable.EVENT.readKey(row, 1), subscription, 100 * BATCH_SIZE));
    }

    public long countQueuedEvents(int subscription) {
        return sql.queryLong("SELECT count(*) FROM io_outbox.outbox_event WHERE subscription = ?", subscription);
    }

    /** Moves the first events of one lane to the broker, which must be paused, and returns their count. */
    public long moveBatchToBroker(int subscription, int lane) {
        String condition = " WHERE subscription = ? AND lane = ?";
        List<Long> positions = sql.query(
                "SELECT position FROM io_outbox.outbox_event" + condition + " ORDER BY position LIMIT ?",
                row -> row.getLong(1),
                subscription,
                lane,
                10 * BATCH_SIZE);
        return positions.isEmpty()
                ? 0
                : sql.update(
                        "UPDATE io_outbox.outbox_event SET subscription = 0" + condition + " AND position <= ?",
                        subscription,
                        lane,
                        positions.getLast());
    }

    /** Makes every relay scan its lanes from the start, in a database whose scans skip low positions. */
    public void invalidateScans() {}

    /** With a {@code null} topic, the subscription keeps its events and receives no new ones. */
    public void updateSubscription(int id, String name, @Nullable String topic) {
        sql.update("UPDATE io_outbox.outbox_subscription SET name = ?, topic = ? WHERE id = ?", name, topic, id);
    }

    /** The rows of {@code table} that satisfy {@code condition}. */
    public record Source(OutboxTable table, String condition) {
        private String toSql() {
            return table.getQualifiedName() + " WHERE " + condition;
        }
    }

    /**
     * The columns in which the schemas differ.
     *
     * @param identity the column that is equal in the rows of one event
     * @param marker the column that keeps a copy from being added to history again, with the value {@code markerValue}
     */
    public record EventColumns(String identity, String isNotReplayed, String marker, String markerValue) {}
}
