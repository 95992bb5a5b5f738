package io.outbox.jdbc.internal.store;

import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.sink.OutboxRecord;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The statements that queued and held rows share. A row's locator is its primary key. */
abstract class JdbcEventRowStore implements EventRowStore {

    static final String CONTENT_COLUMNS = "id, topic, \"key\", headers, payload, \"partition\", timestamp_ms";
    static final String STORED_COLUMNS = "position, published_at, history_key, " + CONTENT_COLUMNS;

    protected final SqlExecutor sql;
    final SqlDialect dialect;

    /**
     * The six columns of {@code e} that {@link #readEvent} reads. The content is loaded separately, because a database may
     * fetch every large value that a query mentions, also those of rows beyond the round's byte limit.
     */
    final String eventColumns;

    private final OutboxTable table;
    private final String lockLanes;

    /** @param hasWork a condition on the lane {@code l} */
    JdbcEventRowStore(SqlExecutor sql, OutboxTable table, String hasWork) {
        this.sql = sql;
        this.table = table;
        dialect = sql.dialect;
        eventColumns = "e.size, e.lane, e.position, " + table.getKeySelectList();
        // The lanes are one parameter, with a character for each, so that the statement's text is constant.
        // The only index returns them in ascending order. With ORDER BY, H2 would lock those beyond the limit too.
        lockLanes = """
                SELECT l.lane FROM io_outbox.outbox_lane l
                WHERE l.subscription = ? AND l.lane >= ? AND substring(?, l.lane + 1, 1) = '1' AND NOT l.paused AND %s
                LIMIT ? FOR UPDATE SKIP LOCKED
                """.formatted(hasWork);
    }

    /** Starts a round, and returns its lanes in the order of the request. */
    List<Integer> claimLanes(ClaimRequest request) {
        dialect.setUpSession(sql, request.takeoverTime());
        // A query that sorted the lanes would lock them all, so each ascending run has its own, unless all are
        // requested.
        List<Integer> candidates = request.maxLanes() < request.lanes().size()
                ? request.lanes()
                : request.lanes().stream().sorted().toList();
        List<Integer> locked = new ArrayList<>();
        for (int next = 0; next < candidates.size() && locked.size() < request.maxLanes(); ) {
            int first = candidates.get(next);
            StringBuilder mask = new StringBuilder("0".repeat(OutboxStore.LANES));
            do {
                mask.setCharAt(candidates.get(next++), '1');
            } while (next < candidates.size() && candidates.get(next) > candidates.get(next - 1));
            locked.addAll(sql.query(
                    lockLanes,
                    row -> row.getInt(1),
                    request.subscription(),
                    first,
                    mask,
                    request.maxLanes() - locked.size()));
        }
        return request.lanes().stream().filter(locked::contains).toList();
    }

    @Override
    public Map<String, OutboxRecord> load(List<StoredEvent> events) {
        return SqlExecutor.toMap(sql.queryByKeys(
                CONTENT_COLUMNS + ", " + table.getKeySelectList(), table, getLocators(events), this::readRecord));
    }

    @Override
    public Duration readAge(StoredEvent event) {
        return sql.queryByKeys(
                        dialect.getAgeMicrosSql("e.published_at"),
                        table,
                        List.of(event.locator()),
                        row -> SqlExecutor.readAge(row, 1))
                .getFirst();
    }

    @Override
    public void remove(List<StoredEvent> events, DeleteOptions options) {
        if (options.keepHistory()) {
            copyToHistory(getLocators(events));
        }
        RowCounts.verify("delete of delivered events", events.size(), sql.deleteByKeys(table, getLocators(events)));
    }

    /** In the order of the history keys, so that two subscriptions with the same events cannot deadlock. */
    private void copyToHistory(List<String> locators) {
        List<String> sortedLocators = sql
                .queryByKeys(
                        "coalesce(e.history_key, x''), " + table.getKeySelectList(),
                        table,
                        locators,
                        row -> Map.entry(OutboxTable.HISTORY.readKey(row, 1), table.readKey(row, 2)))
                .stream()
                .sorted(Map.Entry.comparingByKey())
                .map(Map.Entry::getValue)
                .toList();
        String insert =
                "INSERT INTO io_outbox.outbox_history (%1$s) SELECT %1$s FROM %2$s AND e.history_key IS NOT NULL"
                        .formatted(STORED_COLUMNS, dialect.getRowsByKeySql(table));
        dialect.bindKeys(sortedLocators).forEach(keys -> dialect.insertIfAbsent(sql, insert, keys));
    }

    StoredEvent readEvent(ResultSet row, boolean followsHeld) throws SQLException {
        return new StoredEvent(row.getInt(2), row.getLong(3), table.readKey(row, 4), row.getInt(1), followsHeld, null);
    }

    /** Reads {@link #CONTENT_COLUMNS} and then the locator. */
    Map.Entry<String, OutboxRecord> readRecord(ResultSet row) throws SQLException {
        return Map.entry(table.readKey(row, 8), readContent(sql, row).toRecord());
    }

    static SerializedEvent readContent(SqlExecutor sql, ResultSet row) throws SQLException {
        return new SerializedEvent(
                sql.readText(row, 1),
                sql.readText(row, 2),
                row.getBytes(3),
                row.getBytes(4),
                row.getBytes(5),
                row.getObject(6, Integer.class),
                row.getObject(7, Long.class));
    }

    static List<String> getLocators(List<StoredEvent> events) {
        return events.stream().map(StoredEvent::locator).toList();
    }
}
