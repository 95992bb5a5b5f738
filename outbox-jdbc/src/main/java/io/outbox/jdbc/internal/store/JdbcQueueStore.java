package io.outbox.jdbc.internal.store;

import static io.outbox.jdbc.internal.store.SqlExecutor.toArguments;

import io.outbox.sink.OutboxRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The queue in portable SQL. A database adds the methods that concern its sessions. */
public abstract class JdbcQueueStore extends JdbcEventRowStore implements QueueStore {

    private final String readLane;
    private final String loadRange;
    private final String pollLanes;
    private final String isDelayedDue;

    /** {@code isReadOnlySql} is a condition that is true on a server to which the relay must not write. */
    protected JdbcQueueStore(SqlExecutor sql, String isReadOnlySql) {
        super(sql, OutboxTable.EVENT, getHasEventsSql(sql.dialect));
        String primaryKey = dialect.getIndexHint("PRIMARY");
        // Digests are computed only in a lane that has held keys.
        readLane = """
                SELECT %1$s,
                       CASE WHEN (SELECT 1 FROM io_outbox.outbox_held_key k %2$s WHERE k.subscription = ? AND k.lane = ? LIMIT 1) = 1
                            THEN (SELECT 1 FROM io_outbox.outbox_held_key k %3$s
                                  WHERE k.subscription = e.subscription AND k.key_digest = %4$s) END
                FROM io_outbox.outbox_event e %3$s
                WHERE e.subscription = ? AND e.lane = ? ORDER BY e.subscription, e.lane, e.position LIMIT ?
                """.formatted(
                eventColumns, dialect.getIndexHint("outbox_held_key_due"), primaryKey, dialect.getKeyDigestSql());
        loadRange = """
                SELECT %s, %s FROM io_outbox.outbox_event e %s
                WHERE e.subscription = ? AND e.lane = ? AND e.position BETWEEN ? AND ? AND e.size <= ?
                """.formatted(CONTENT_COLUMNS, OutboxTable.EVENT.getKeySelectList(), primaryKey);
        isDelayedDue = "(SELECT min(due_at) FROM io_outbox.outbox_delayed) <= " + dialect.getCurrentTimeSql();
        pollLanes = """
                SELECT l.subscription, NOT l.paused AND %s, NOT l.paused AND %s, %s, %s
                FROM io_outbox.outbox_lane l WHERE l.subscription = ?
                """.formatted(
                getHasEventsSql(dialect), JdbcHeldEventStore.getHasDueKeysSql(dialect), isDelayedDue, isReadOnlySql);
    }

    /**
     * Reads the last position of the lane {@code l}. Unlike EXISTS, that cannot be planned as a scan of the queue, and
     * unlike the first position, it is not behind the deleted rows that the database has not yet purged.
     */
    private static String getHasEventsSql(SqlDialect dialect) {
        return """
                (SELECT e.position FROM io_outbox.outbox_event e %s WHERE e.subscription = l.subscription AND e.lane = l.lane
                 ORDER BY e.subscription DESC, e.lane DESC, e.position DESC LIMIT 1) IS NOT NULL""".formatted(dialect.getIndexHint("PRIMARY"));
    }

    @Override
    public ClaimedBatch claim(ClaimRequest request) {
        List<Integer> lanes = claimLanes(request);
        int subscription = request.subscription();
        int limit = request.getLimitPerLane(lanes.size());
        List<StoredEvent> events = sql.queryUnion(
                readLane,
                row -> readEvent(row, row.getBoolean(7)),
                lanes.stream()
                        .map(lane -> toArguments(subscription, lane, subscription, lane, limit))
                        .toList());
        events.sort(Comparator.<StoredEvent>comparingInt(event -> lanes.indexOf(event.lane()))
                .thenComparingLong(StoredEvent::position));
        return ClaimedBatch.ofQueued(request, lanes, events, _ -> {});
    }

    /** Reading each lane's range takes a third of the time of key lookups. It can also find rows that committed late. */
    @Override
    public Map<String, OutboxRecord> load(List<StoredEvent> events) {
        Object subscription = OutboxTable.parseKey(events.getFirst().locator())[0];
        int maxSize = events.stream().mapToInt(StoredEvent::size).max().orElseThrow();
        List<@Nullable Object[]> ranges = new ArrayList<>();
        events.stream()
                .collect(Collectors.groupingBy(StoredEvent::lane, Collectors.summarizingLong(StoredEvent::position)))
                .forEach((lane, positions) ->
                        ranges.add(toArguments(subscription, lane, positions.getMin(), positions.getMax(), maxSize)));
        Map<String, OutboxRecord> records = SqlExecutor.toMap(sql.queryUnion(loadRange, this::readRecord, ranges));
        if (records.size() > events.size()) {
            records.keySet().retainAll(Set.copyOf(getLocators(events)));
        }
        return records;
    }

    @Override
    public PollResult poll(Set<Integer> subscriptions, boolean optimizeScans) {
        dialect.setUpSession(sql, null);
        record Lane(int subscription, boolean queued, boolean heldDue, boolean delayedDue) {}
        List<Lane> lanes = sql.queryUnion(
                pollLanes,
                row -> {
                    SqlExecutor.verifyWritable(row.getBoolean(5));
                    return new Lane(row.getInt(1), row.getBoolean(2), row.getBoolean(3), row.getBoolean(4));
                },
                subscriptions.stream()
                        .map(subscription -> toArguments(subscription))
                        .toList());
        return new PollResult(
                lanes.stream().filter(Lane::queued).map(Lane::subscription).collect(Collectors.toSet()),
                lanes.stream().filter(Lane::heldDue).map(Lane::subscription).collect(Collectors.toSet()),
                lanes.isEmpty()
                        ? sql.query("SELECT " + isDelayedDue, row -> row.getBoolean(1))
                                .getFirst()
                        : lanes.getFirst().delayedDue());
    }

    @Override
    public long purgeHistory(Duration olderThan, int limit) {
        return sql.purgeRows(OutboxTable.HISTORY, olderThan, limit);
    }
}
