package io.outbox.jdbc.internal.store;

import static java.util.Objects.requireNonNull;

import io.outbox.Replay;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.SerializedEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Copies events through this process, because on MySQL an INSERT from a query can lock the queue against publishers. */
public final class JdbcRequeueStore implements RequeueStore {

    private final SqlExecutor sql;
    private final SqlDialect dialect;
    private final JdbcEventWriter writer;
    private final JdbcSubscriptionStore subscriptions;

    public JdbcRequeueStore(SqlExecutor sql, JdbcEventWriter writer, JdbcSubscriptionStore subscriptions) {
        this.sql = sql;
        this.dialect = sql.dialect;
        this.writer = writer;
        this.subscriptions = subscriptions;
    }

    @Override
    public ReleaseResult releaseDueEvents(BatchLimit limit, Duration postponement) {
        if (!sql.hasRows("SELECT 1 FROM io_outbox.outbox_lock FOR UPDATE SKIP LOCKED")) {
            return new ReleaseResult(0, 0);
        }
        // A row that an open transaction is cancelling is skipped, and is released later if that rolls back.
        String query = """
                SELECT e.id, e.topic, e.size FROM io_outbox.outbox_delayed e %s
                WHERE e.due_at <= %s ORDER BY e.due_at, e.number LIMIT ? FOR UPDATE SKIP LOCKED
                """.formatted(dialect.getIndexHint("outbox_delayed_due"), dialect.getCurrentTimeSql());
        record DelayedRow(String key, String topic, long size) {}
        RoutingTable routingTable = subscriptions.readRoutingTable(sql.getConnection());
        List<String> released = new ArrayList<>();
        List<String> unroutable = new ArrayList<>();
        long bytes = 0;
        for (DelayedRow due : sql.query(
                query,
                row -> new DelayedRow(OutboxTable.DELAYED.readKey(row, 1), sql.readText(row, 2), row.getLong(3)),
                limit.rows())) {
            if (routingTable.isUnroutable(due.topic())) {
                unroutable.add(due.key());
            } else if (bytes < limit.bytes()) {
                released.add(due.key());
                bytes += due.size();
            }
        }
        String postpone = "due_at = " + dialect.getTimeAfterSql(Long.toString(1000 * postponement.toMillis()));
        sql.updateByKeys(dialect.getUpdateByKeySql(OutboxTable.DELAYED, postpone), unroutable);
        writer.enqueue(sql.getConnection(), loadEvents(OutboxTable.DELAYED, released), routingTable);
        RowCounts.verify(
                "delete from outbox_delayed", released.size(), sql.deleteByKeys(OutboxTable.DELAYED, released));
        return new ReleaseResult(released.size(), unroutable.size());
    }

    @Override
    public ReplayResult replayBatch(int subscription, Replay replay, PositionRange range, BatchLimit limit) {
        String query = """
                SELECT e.history_key, e.topic, e.size, e.position, %s, e."key" = ? FROM io_outbox.outbox_history e %s
                WHERE e.position > ? AND e.position <= ? ORDER BY e.position LIMIT ?
                """.formatted(
                        dialect.toEpochMicrosSql("e.published_at"), dialect.getIndexHint("outbox_history_position"));
        record HistoryRow(String key, String topic, long size, long position, Instant publishedAt, boolean hasKey) {}
        RoutingTable routingTable = subscriptions.readRoutingTable(sql.getConnection());
        List<String> keys = new ArrayList<>();
        long bytes = 0;
        long position = range.last();
        for (HistoryRow event : sql.query(
                query,
                row -> new HistoryRow(
                        OutboxTable.HISTORY.readKey(row, 1),
                        sql.readText(row, 2),
                        row.getLong(3),
                        row.getLong(4),
                        requireNonNull(SqlExecutor.readInstant(row, 5)),
                        row.getBoolean(6)),
                replay.key(),
                range.after(),
                range.last(),
                limit.rows())) {
            if (bytes >= limit.bytes()) {
                break;
            }
            position = event.position();
            if ((replay.key() == null || event.hasKey())
                    && (replay.topic() == null || event.topic().equals(replay.topic()))
                    && (replay.from() == null || !event.publishedAt().isBefore(replay.from()))
                    && (replay.until() == null || event.publishedAt().isBefore(replay.until()))
                    && routingTable.subscriptions().stream()
                            .anyMatch(target ->
                                    target.id() == subscription && routingTable.subscribesTo(target, event.topic()))) {
                keys.add(event.key());
                bytes += event.size();
            }
        }
        List<SerializedEvent> events = loadEvents(OutboxTable.HISTORY, keys);
        writer.enqueueReplayed(subscription, events);
        return new ReplayResult(events.size(), position);
    }

    /** Returns the events in the order of {@code keys}, without those that have been purged since. */
    private List<SerializedEvent> loadEvents(OutboxTable table, List<String> keys) {
        Map<String, SerializedEvent> events = SqlExecutor.toMap(sql.queryByKeys(
                JdbcEventRowStore.CONTENT_COLUMNS + ", " + table.getKeySelectList(),
                table,
                keys,
                row -> Map.entry(table.readKey(row, 8), JdbcEventRowStore.readContent(sql, row))));
        return keys.stream().map(events::get).filter(Objects::nonNull).toList();
    }
}
