package io.outbox.jdbc.internal.store;

import static io.outbox.jdbc.internal.store.SqlExecutor.toArguments;
import static java.util.Objects.requireNonNull;

import io.outbox.jdbc.internal.store.ClaimedBatch.KeyHead;
import io.outbox.sink.OutboxRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** Held events in portable SQL. In these schemas, {@code from_arrival} of a held key is exactly that of its first event. */
public final class JdbcHeldEventStore extends JdbcEventRowStore implements HeldEventStore {

    private static final HexFormat HEX = HexFormat.of();

    public JdbcHeldEventStore(SqlExecutor sql) {
        super(sql, OutboxTable.HELD, getHasDueKeysSql(sql.dialect));
    }

    /** Returns a condition on the lane {@code l}. */
    static String getHasDueKeysSql(SqlDialect dialect) {
        return """
                (SELECT k.next_try FROM io_outbox.outbox_held_key k %s
                 WHERE k.subscription = l.subscription AND k.lane = l.lane AND k.dead = false
                 ORDER BY k.subscription, k.lane, k.dead, k.next_try LIMIT 1) <= %s""".formatted(dialect.getIndexHint("outbox_held_key_due"), dialect.getCurrentTimeSql());
    }

    @Override
    public ClaimedBatch claim(ClaimRequest request) {
        record DueKey(int lane, long arrival, KeyHead head) {}
        record HeldRow(String digest, long arrival, StoredEvent event) {}
        int subscription = request.subscription();
        List<Integer> lanes = claimLanes(request);
        List<DueKey> dueKeys = sql.queryUnion(
                """
                SELECT e.lane, e.from_arrival, e.key_digest, e.attempts, e.waits FROM io_outbox.outbox_held_key e %s
                WHERE e.subscription = ? AND e.lane = ? AND e.dead = false AND e.next_try <= %s ORDER BY e.next_try LIMIT ?
                """.formatted(dialect.getIndexHint("outbox_held_key_due"), dialect.getCurrentTimeSql()),
                row -> new DueKey(
                        row.getInt(1),
                        row.getLong(2),
                        new KeyHead(HEX.formatHex(row.getBytes(3)), row.getInt(4), row.getInt(5))),
                lanes.stream()
                        .map(lane -> toArguments(subscription, lane, request.getLimitPerLane(lanes.size())))
                        .toList());
        dueKeys.sort(Comparator.comparingInt(key -> lanes.indexOf(key.lane())));

        int limitPerKey = Math.max(1, request.maxEvents() / Math.max(1, dueKeys.size()));
        List<String> singleRows = new ArrayList<>();
        List<@Nullable Object[]> ranges = new ArrayList<>();
        for (DueKey key : dueKeys) {
            byte[] digest = HEX.parseHex(key.head().digest());
            if (limitPerKey == 1 || key.head().attempts() + key.head().blockedCount() > 0) {
                singleRows.add(OutboxTable.formatKey(subscription, digest, key.arrival()));
            } else {
                ranges.add(toArguments(subscription, digest, key.arrival(), limitPerKey));
            }
        }
        SqlExecutor.RowReader<HeldRow> reader =
                row -> new HeldRow(HEX.formatHex(row.getBytes(5)), row.getLong(6), readEvent(row, false));
        List<HeldRow> rows = sql.queryUnion(getFirstEventsSql(eventColumns), reader, ranges);
        rows.addAll(sql.queryByKeys(eventColumns, OutboxTable.HELD, singleRows, reader));
        Map<String, List<StoredEvent>> eventsByDigest = rows.stream()
                .sorted(Comparator.comparingLong(HeldRow::arrival))
                .collect(Collectors.groupingBy(
                        HeldRow::digest, Collectors.mapping(HeldRow::event, Collectors.toList())));
        RowCounts.verify("select of the first events from outbox_held", dueKeys.size(), eventsByDigest.size());

        List<StoredEvent> events = new ArrayList<>();
        Map<String, KeyHead> heads = new HashMap<>();
        for (DueKey key : dueKeys) {
            List<StoredEvent> eventsOfKey =
                    requireNonNull(eventsByDigest.get(key.head().digest()));
            events.addAll(eventsOfKey);
            heads.put(eventsOfKey.getFirst().locator(), key.head());
        }
        return ClaimedBatch.ofHeld(events, heads);
    }

    @Override
    public void hold(List<StoredEvent> queued) {
        // Arrival numbers are the positions, shifted beyond those of all held events.
        long offset = sql.queryLong("SELECT max(arrival) FROM io_outbox.outbox_held")
                + 1
                - queued.stream().mapToLong(StoredEvent::position).min().orElse(0);
        String insert =
                """
                INSERT INTO io_outbox.outbox_held (subscription, lane, key_digest, arrival, %1$s)
                SELECT e.subscription, e.lane, %2$s, e.position + ?, %1$s FROM %3$s
                """.formatted(STORED_COLUMNS, dialect.getKeyDigestSql(), dialect.getRowsByKeySql(OutboxTable.EVENT));
        long insertedCount = dialect.bindKeys(getLocators(queued)).stream()
                .mapToLong(keys -> sql.update(insert, ObjectUtils.addObjectToArray(keys, offset, 0)))
                .sum();
        RowCounts.verify("insert into outbox_held", queued.size(), insertedCount);
        RowCounts.verify(
                "delete from outbox_event", queued.size(), sql.deleteByKeys(OutboxTable.EVENT, getLocators(queued)));
    }

    @Override
    public void advanceHeads(int subscription, List<String> digests) {
        Map<String, RetryColumns> states = new HashMap<>();
        digests.forEach(digest -> states.put(digest, new RetryColumns(0, 0, null, Duration.ZERO)));
        RowCounts.verify(
                "delete from outbox_held_key",
                digests.size(),
                replaceKeys(subscription, states).deleted());
    }

    @Override
    public void saveRetryStates(int subscription, List<RetryState> states) {
        Map<String, RetryColumns> statesByDigest = new HashMap<>();
        for (RetryState state : states) {
            OutboxRecord record = state.event().record();
            statesByDigest.put(
                    HEX.formatHex(KeyHashes.computeDigest(
                            record.topic(), record.key(), state.event().position(), record.id())),
                    new RetryColumns(state.attempts(), state.blockedCount(), state.error(), state.delay()));
        }
        RowCounts.verify(
                "insert into outbox_held_key",
                states.size(),
                replaceKeys(subscription, statesByDigest).inserted());
    }

    /**
     * Stores each key's state and first held event, or deletes the key if it has none. To change many rows in few
     * statements, it deletes them and inserts them again with their numbers.
     */
    private ReplacedCounts replaceKeys(int subscription, Map<String, RetryColumns> statesByDigest) {
        record KeyPosition(@Nullable Long number, long arrival) {}
        // For a null number, the database allocates one.
        KeyPosition newKey = new KeyPosition(null, 0);
        List<String> keys = JdbcAdminStore.toHeldKeys(subscription, statesByDigest.keySet());
        Map<String, KeyPosition> positions = SqlExecutor.toMap(sql.queryByKeys(
                "e.key_digest, e.number, e.from_arrival",
                OutboxTable.HELD_KEY,
                keys,
                row -> Map.entry(HEX.formatHex(row.getBytes(1)), new KeyPosition(row.getLong(2), row.getLong(3)))));
        List<@Nullable Object[]> rows = sql.queryUnion(
                getFirstEventsSql("e.key_digest, e.lane, e.id, e.arrival"),
                row -> {
                    String digest = HEX.formatHex(row.getBytes(1));
                    RetryColumns state = requireNonNull(statesByDigest.get(digest));
                    return toArguments(
                            subscription,
                            row.getBytes(1),
                            row.getInt(2),
                            row.getBytes(3),
                            row.getLong(4),
                            positions.getOrDefault(digest, newKey).number(),
                            state.attempts(),
                            state.blockedCount(),
                            state.error(),
                            state.delay() == null ? null : 1000 * state.delay().toMillis());
                },
                statesByDigest.keySet().stream()
                        .map(digest -> toArguments(
                                subscription,
                                HEX.parseHex(digest),
                                positions.getOrDefault(digest, newKey).arrival(),
                                1))
                        .toList());
        String insert = """
                INSERT INTO io_outbox.outbox_held_key
                    (subscription, key_digest, lane, head_id, from_arrival, number, attempts, waits, error, next_try)""";
        return new ReplacedCounts(
                sql.deleteByKeys(OutboxTable.HELD_KEY, keys),
                sql.insertRows(insert, "(?,?,?,?,?,?,?,?,?," + dialect.getTimeAfterSql("?") + ")", rows, false));
    }

    private String getFirstEventsSql(String selectList) {
        return """
                SELECT %s FROM io_outbox.outbox_held e %s WHERE e.subscription = ? AND e.key_digest = ? AND e.arrival >= ?
                ORDER BY e.subscription, e.key_digest, e.arrival LIMIT ?
                """.formatted(selectList, dialect.getIndexHint("PRIMARY"));
    }

    private record RetryColumns(
            int attempts,
            int blockedCount,
            @Nullable String error,
            @Nullable Duration delay) {}

    private record ReplacedCounts(long deleted, long inserted) {}
}
