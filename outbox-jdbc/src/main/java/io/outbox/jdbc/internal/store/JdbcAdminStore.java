package io.outbox.jdbc.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.outbox.HeldEvent;
import io.outbox.OutboxAdmin;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.IntStream;

/** The statements behind {@link OutboxAdmin}. Lanes are always locked in the same order, so callers cannot deadlock. */
public class JdbcAdminStore {

    private final SqlExecutor sql;

    public JdbcAdminStore(SqlExecutor sql) {
        this.sql = sql;
    }

    /**
     * Waits for the lock that serialises changes to subscriptions, the release of delayed events and the steps of a
     * replay. It is taken before any lane's lock, and publishers never need it.
     */
    public void lockOutbox() {
        sql.hasRows("SELECT 1 FROM io_outbox.outbox_lock FOR UPDATE");
    }

    /** Returns the first events of the held keys whose number is above {@code afterNumber}, by that number. */
    public SequencedMap<Long, HeldEvent> findHeads(int subscription, boolean onlyDead, long afterNumber, int limit) {
        SqlDialect dialect = sql.dialect;
        String query = """
                SELECT k.number, e.id, e.topic, e."key", %s, k.attempts, k.error, %s,
                       (SELECT count(*) - 1 FROM io_outbox.outbox_held f
                        WHERE f.subscription = k.subscription AND f.key_digest = k.key_digest)
                FROM (SELECT * FROM io_outbox.outbox_held_key e %s
                      WHERE subscription = ? AND number > ? %s ORDER BY number LIMIT ?) k %s
                ORDER BY k.number
                """.formatted(
                        dialect.toEpochMicrosSql("e.published_at"),
                        dialect.toEpochMicrosSql("k.next_try"),
                        dialect.getIndexHint("outbox_held_key_page"),
                        onlyDead ? "AND next_try IS NULL" : "",
                        getHeadJoin(dialect));
        dialect.preferIndexScans(sql);
        return sql.queryMap(
                query, row -> Map.entry(row.getLong(1), readHeldEvent(row)), subscription, afterNumber, limit);
    }

    /** Waits for every lane of the subscription. */
    public void lockLanes(int subscription) {
        IntStream.range(0, OutboxStore.LANES).forEach(lane -> lockLane(subscription, lane));
    }

    /** Waits for the lane of {@code key} in every subscription. */
    public void lockLanesOfKey(byte[] key) {
        int lane = KeyHashes.computeLane(key);
        findSubscriptionIds().forEach(subscription -> lockLane(subscription, lane));
    }

    /** Waits for the lanes of the keys whose first event has this id, and returns the digests of those where it still does. */
    public List<String> lockKeysWithHead(int subscription, String id) {
        String query =
                "SELECT lane, key_digest FROM io_outbox.outbox_held_key WHERE subscription = ? AND head_id = ? ORDER BY lane";
        List<Integer> lanes = sql.query(query, row -> row.getInt(1), subscription, id);
        lanes.forEach(lane -> lockLane(subscription, lane));
        Map<String, Integer> lanesByDigest = sql.queryMap(
                query, row -> Map.entry(HexFormat.of().formatHex(row.getBytes(2)), row.getInt(1)), subscription, id);
        lanesByDigest.values().retainAll(lanes);
        return List.copyOf(lanesByDigest.keySet());
    }

    /** Returns whether the first event of a held key has this id, and has not been attempted. */
    public boolean isUnattemptedHead(int subscription, String id) {
        return sql.hasRows(
                "SELECT 1 FROM io_outbox.outbox_held_key WHERE subscription = ? AND head_id = ? AND error IS NULL AND next_try IS NOT NULL",
                subscription,
                id);
    }

    public void setPaused(int subscription, boolean paused) {
        sql.updateWhere(OutboxTable.LANE, "paused = " + paused, "e.subscription = ?", subscription);
    }

    public void retryKeys(int subscription, List<String> digests) {
        String update = sql.dialect.getUpdateByKeySql(OutboxTable.HELD_KEY, getRetryAssignments());
        RowCounts.verify(
                "update of outbox_held_key",
                digests.size(),
                sql.updateByKeys(update, toHeldKeys(subscription, digests)));
    }

    public long retryDeadKeys(int subscription) {
        return sql.updateWhere(
                OutboxTable.HELD_KEY, getRetryAssignments(), "e.subscription = ? AND e.next_try IS NULL", subscription);
    }

    public void deleteHeads(int subscription, List<String> digests) {
        sql.dialect.preferIndexScans(sql);
        List<String> heads = sql.queryByKeys(
                "e.subscription, e.key_digest, " + sql.dialect.getHeadArrivalSql("e"),
                OutboxTable.HELD_KEY,
                toHeldKeys(subscription, digests),
                row -> OutboxTable.HELD.readKey(row, 1));
        RowCounts.verify("delete from outbox_held", digests.size(), sql.deleteByKeys(OutboxTable.HELD, heads));
    }

    /** Deletes the delayed, queued and held events of a key, and returns their count. */
    public long eraseUndeliveredEvents(String topic, byte[] key) {
        int lane = KeyHashes.computeLane(key);
        byte[] digest = computeKeyDigest(topic, key);
        long erasedCount = sql.deleteWhere(OutboxTable.DELAYED, "e.topic = ? AND e.\"key\" = ?", topic, key);
        for (int id : findSubscriptionIds()) {
            erasedCount += sql.deleteWhere(
                    OutboxTable.EVENT,
                    "e.subscription = ? AND e.lane = ? AND e.topic = ? AND e.\"key\" = ?",
                    id,
                    lane,
                    topic,
                    key);
            erasedCount += sql.deleteWhere(OutboxTable.HELD, "e.subscription = ? AND e.key_digest = ?", id, digest);
            sql.deleteByKeys(OutboxTable.HELD_KEY, List.of(OutboxTable.formatKey(id, digest)));
        }
        return erasedCount;
    }

    public long eraseHistory(String topic, byte[] key) {
        return sql.deleteWhere(OutboxTable.HISTORY, "e.topic = ? AND e.\"key\" = ?", topic, key);
    }

    /** Returns the positions in history. */
    public RequeueStore.PositionRange readHistoryRange() {
        return sql.query(
                        "SELECT min(position) - 1, max(position) FROM io_outbox.outbox_history",
                        row -> new RequeueStore.PositionRange(row.getLong(1), row.getLong(2)))
                .getFirst();
    }

    protected byte[] computeKeyDigest(String topic, byte[] key) {
        return KeyHashes.computeDigest(topic, key, 0, "");
    }

    /** Returns the join from each held key {@code k} to its first event {@code e}. */
    public static String getHeadJoin(SqlDialect dialect) {
        return "JOIN io_outbox.outbox_held e %s ON e.subscription = k.subscription AND e.key_digest = k.key_digest AND e.arrival = %s"
                .formatted(dialect.getIndexHint("PRIMARY"), dialect.getHeadArrivalSql("k"));
    }

    static List<String> toHeldKeys(int subscription, Collection<String> digests) {
        return digests.stream()
                .map(digest ->
                        OutboxTable.formatKey(subscription, HexFormat.of().parseHex(digest)))
                .toList();
    }

    private HeldEvent readHeldEvent(ResultSet row) throws SQLException {
        byte[] key = row.getBytes(4);
        return new HeldEvent(
                sql.readText(row, 2),
                sql.readText(row, 3),
                key == null ? null : formatKey(key),
                requireNonNull(SqlExecutor.readInstant(row, 5)),
                row.getInt(6),
                sql.dialect.readText(row, 7),
                SqlExecutor.readInstant(row, 8),
                row.getLong(9));
    }

    /** A key that is not UTF-8 is escaped, because replacement characters would make different keys look equal. */
    private static String formatKey(byte[] key) {
        String text = new String(key, UTF_8);
        return Arrays.equals(text.getBytes(UTF_8), key)
                ? text
                : HexFormat.of().withPrefix("\\x").formatHex(key);
    }

    private String getRetryAssignments() {
        return "attempts = 0, waits = 0, dead_handled = false, next_try = " + sql.dialect.getCurrentTimeSql();
    }

    private List<Integer> findSubscriptionIds() {
        return sql.query("SELECT id FROM io_outbox.outbox_subscription ORDER BY id", row -> row.getInt(1));
    }

    /** One row at a time, because on MySQL a scan would also wait for the lanes that it only passes. */
    private void lockLane(int subscription, int lane) {
        sql.hasRows(
                "SELECT 1 FROM io_outbox.outbox_lane WHERE subscription = ? AND lane = ? FOR UPDATE",
                subscription,
                lane);
    }
}
