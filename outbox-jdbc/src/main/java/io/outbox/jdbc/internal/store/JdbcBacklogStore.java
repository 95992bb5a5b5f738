package io.outbox.jdbc.internal.store;

import static io.outbox.jdbc.internal.store.SqlExecutor.toArguments;

import io.outbox.Backlog;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Counts the undelivered events of each subscription: the broker first, then the listeners, then the stages. */
public class JdbcBacklogStore {

    private static final int SLICE_COUNT = 100;
    private static final int WINDOW_SIZE = 200;
    private static final String ALL_LANES = "lane IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)";
    private static final RowSource QUEUED =
            new RowSource("outbox_event", "true", "PRIMARY", "published_at", "position", "outbox_event_position");
    private static final RowSource HELD =
            new RowSource("outbox_held", "true", "PRIMARY", "published_at", "arrival", "outbox_held_arrival");

    private final SqlExecutor sql;
    private final SqlDialect dialect;
    private final RowSource dead;

    /** {@code deadCondition} selects the dead keys of a lane through the index {@code outbox_held_key_due}. */
    public JdbcBacklogStore(SqlExecutor sql, String deadCondition) {
        this.sql = sql;
        dialect = sql.dialect;
        dead = new RowSource(
                "outbox_held_key",
                ALL_LANES + " AND " + deadCondition,
                "outbox_held_key_due",
                "next_try",
                "number",
                "outbox_held_key_page");
    }

    /** Counts in one statement, and so in one snapshot. */
    public List<Backlog> countBacklog() {
        String query = """
                SELECT subscription, 0, count(*), %1$s FROM io_outbox.outbox_event GROUP BY subscription
                UNION ALL SELECT subscription, 1, count(*), %1$s FROM io_outbox.outbox_held GROUP BY subscription
                UNION ALL SELECT subscription, 2, count(*), 0 FROM io_outbox.outbox_held_key WHERE next_try IS NULL GROUP BY subscription
                """.formatted(dialect.getAgeMicrosSql("min(published_at)"));
        List<SubscriptionRow> subscriptions = readSubscriptions();
        List<Map<Integer, RowCount>> counts = List.of(new HashMap<>(), new HashMap<>(), new HashMap<>());
        sql.query(query, row -> Map.entry(List.of(row.getInt(1), row.getInt(2)), RowCount.read(row, 3)))
                .forEach(count ->
                        counts.get(count.getKey().getLast()).put(count.getKey().getFirst(), count.getValue()));
        return toBacklogs(subscriptions, counts.get(0), counts.get(1), counts.get(2));
    }

    /** Reads a bounded number of rows for each subscription. Counts are exact up to {@link Backlog#EXACT_UP_TO}. */
    public List<Backlog> estimateBacklog() {
        dialect.preferIndexScans(sql);
        List<SubscriptionRow> subscriptions = readSubscriptions();
        List<Integer> ids = subscriptions.stream().map(SubscriptionRow::id).toList();
        Map<Integer, RowCount> queued = estimateRows(QUEUED, ids);
        queued.replaceAll(
                (id, count) -> count.rows() > Backlog.EXACT_UP_TO ? count.plus(readOldestOfLanes(id)) : count);
        Map<Integer, RowCount> held = estimateRows(HELD, ids);
        return toBacklogs(subscriptions, queued, held, estimateRows(dead, held.keySet()));
    }

    /** Divides the table's sequence numbers into slices, and counts a window in the middle of each. */
    protected RowCount sampleRows(RowSource source, int subscription) {
        record Slice(long first, long width) {}
        String bounds = "SELECT min(%1$s), max(%1$s) FROM io_outbox.%2$s WHERE %1$s >= ? AND %1$s < ?"
                .formatted(source.sequenceColumn(), source.table());
        String window = """
                SELECT count(*) * CAST(? AS double), %1$s FROM io_outbox.%2$s e %3$s
                WHERE subscription = ? AND %4$s AND %5$s >= ? AND %5$s < ?
                """.formatted(
                        dialect.getAgeMicrosSql("min(" + source.timeColumn() + ")"),
                        source.table(),
                        dialect.getIndexHint(source.sequenceIndex()),
                        source.condition(),
                        source.sequenceColumn());
        SqlExecutor.RowReader<Slice> reader = row -> new Slice(row.getLong(1), row.getLong(2) - row.getLong(1) + 1);
        Slice all = sql.query(bounds, reader, 0, Long.MAX_VALUE).getFirst();
        long width = Math.ceilDiv(all.width(), SLICE_COUNT);
        // Each slice is trimmed to its rows, so that one old row far below the others does not dilute the sample.
        List<Slice> slices = sql.queryUnion(
                bounds,
                reader,
                LongStream.range(0, SLICE_COUNT)
                        .mapToObj(index -> toArguments(all.first() + index * width, all.first() + (index + 1) * width))
                        .toList());
        return sumCounts(
                window,
                slices.stream()
                        .map(slice -> {
                            long size = Math.min(WINDOW_SIZE, slice.width());
                            long start = slice.first() + (slice.width() - size) / 2;
                            return toArguments((double) slice.width() / size, subscription, start, start + size);
                        })
                        .toList());
    }

    private Map<Integer, RowCount> estimateRows(RowSource source, Collection<Integer> subscriptions) {
        String query = """
                SELECT min(subscription), count(*), %1$s
                FROM (SELECT subscription, %2$s AS t FROM io_outbox.%3$s e %4$s WHERE subscription = ? AND %5$s LIMIT %6$s) e
                HAVING count(*) > 0
                """.formatted(
                        dialect.getAgeMicrosSql("min(t)"),
                        source.timeColumn(),
                        source.table(),
                        dialect.getIndexHint(source.subscriptionIndex()),
                        source.condition(),
                        Backlog.EXACT_UP_TO + 1);
        Map<Integer, RowCount> counts = SqlExecutor.toMap(sql.queryUnion(
                query,
                row -> Map.entry(row.getInt(1), RowCount.read(row, 2)),
                subscriptions.stream().map(id -> toArguments(id)).toList()));
        counts.replaceAll((id, first) -> {
            RowCount sample = first.rows() > Backlog.EXACT_UP_TO ? sampleRows(source, id) : first;
            return new RowCount(
                    Math.max(first.rows(), sample.rows()), first.plus(sample).oldestAge());
        });
        return counts;
    }

    private RowCount readOldestOfLanes(int subscription) {
        String query = """
                SELECT 0, %s FROM io_outbox.outbox_event e %s
                WHERE subscription = ? AND lane = ? ORDER BY subscription, lane, position LIMIT 1
                """.formatted(dialect.getAgeMicrosSql("published_at"), dialect.getIndexHint("PRIMARY"));
        return sumCounts(
                query,
                IntStream.range(0, OutboxStore.LANES)
                        .mapToObj(lane -> toArguments(subscription, lane))
                        .toList());
    }

    private RowCount sumCounts(String query, List<@Nullable Object[]> arguments) {
        return sql.queryUnion(query, row -> RowCount.read(row, 1), arguments).stream()
                .reduce(RowCount.ZERO, RowCount::plus);
    }

    private List<SubscriptionRow> readSubscriptions() {
        return sql.query("""
                SELECT s.id, s.name, (SELECT count(*) FROM io_outbox.outbox_lane WHERE subscription = s.id AND paused)
                FROM io_outbox.outbox_subscription s WHERE s.name IS NOT NULL ORDER BY s.kind, abs(s.id)
                """, row -> new SubscriptionRow(row.getInt(1), sql.readText(row, 2), row.getLong(3) > 0));
    }

    private static List<Backlog> toBacklogs(
            List<SubscriptionRow> subscriptions,
            Map<Integer, RowCount> queuedCounts,
            Map<Integer, RowCount> heldCounts,
            Map<Integer, RowCount> deadCounts) {
        return subscriptions.stream()
                .map(subscription -> {
                    RowCount queued = queuedCounts.getOrDefault(subscription.id(), RowCount.ZERO);
                    RowCount held = heldCounts.getOrDefault(subscription.id(), RowCount.ZERO);
                    long dead = deadCounts
                            .getOrDefault(subscription.id(), RowCount.ZERO)
                            .rows();
                    return new Backlog(
                            subscription.name(),
                            subscription.paused(),
                            queued.rows(),
                            Math.max(0, held.rows() - dead),
                            dead,
                            queued.plus(held).oldestAge().truncatedTo(ChronoUnit.MILLIS));
                })
                .toList();
    }

    private record SubscriptionRow(int id, String name, boolean paused) {}

    /** The rows of {@code table} that match {@code condition}, and the indexes that find them. */
    public record RowSource(
            String table,
            String condition,
            String subscriptionIndex,
            String timeColumn,
            String sequenceColumn,
            String sequenceIndex) {}

    public record RowCount(long rows, Duration oldestAge) {

        static final RowCount ZERO = new RowCount(0, Duration.ZERO);

        public static RowCount read(ResultSet row, int firstColumn) throws SQLException {
            return new RowCount(Math.round(row.getDouble(firstColumn)), SqlExecutor.readAge(row, firstColumn + 1));
        }

        RowCount plus(RowCount other) {
            return new RowCount(
                    rows + other.rows, oldestAge.compareTo(other.oldestAge) > 0 ? oldestAge : other.oldestAge);
        }
    }
}
