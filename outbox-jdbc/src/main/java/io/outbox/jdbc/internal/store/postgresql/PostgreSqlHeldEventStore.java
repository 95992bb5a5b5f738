package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.ClaimRequest;
import io.outbox.jdbc.internal.store.ClaimedBatch;
import io.outbox.jdbc.internal.store.HeldEventStore;
import io.outbox.jdbc.internal.store.RowCounts;
import io.outbox.jdbc.internal.store.StoredEvent;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

final class PostgreSqlHeldEventStore extends AbstractPostgreSqlEventStore implements HeldEventStore {

    private static final String CLAIM =
            PostgreSqlExecutor.BEGIN + """
            SELECT set_config('outbox.lanes', ARRAY(
                SELECT c.lane
                FROM unnest(?::integer[]) c (lane), LATERAL (
                    SELECT FROM io_outbox.outbox_lane l
                    WHERE l.subscription = ? AND l.lane = c.lane AND NOT l.paused
                      AND (SELECT true FROM io_outbox.outbox_held_key k
                           WHERE k.subscription = l.subscription AND k.lane = c.lane AND k.next_try <= statement_timestamp()
                           ORDER BY k.next_try LIMIT 1)
                    FOR UPDATE SKIP LOCKED) locked
                LIMIT ?)::text, true);

            SELECT %1$s, encode(e.key_digest, 'hex'), e.attempts, e.waits
            FROM (SELECT ?::integer, ?::integer, current_setting('outbox.lanes')::integer[]) s (subscription, max_events, lanes),
                unnest(s.lanes) c (lane), LATERAL (
                SELECT h.*, k.attempts, k.waits
                FROM (SELECT * FROM io_outbox.outbox_held_key k
                      WHERE k.subscription = s.subscription AND k.lane = c.lane AND k.next_try <= statement_timestamp()
                      ORDER BY k.next_try OFFSET 0) k, LATERAL (
                    SELECT ctid, *, %2$s AS size, %2$s <= ? AS inline
                    FROM io_outbox.outbox_held h
                    WHERE h.subscription = k.subscription AND h.key_digest = k.key_digest AND h.arrival >= k.from_arrival
                    ORDER BY h.arrival LIMIT CASE WHEN k.attempts + k.waits > 0 THEN 1 END) h
                LIMIT greatest(1, s.max_events / greatest(1, cardinality(s.lanes)))) e
            """.formatted(EventRowMapper.EVENT_COLUMNS, EventRowMapper.SIZE_SQL);

    private static final String HOLD = """
            WITH deleted AS (DELETE FROM io_outbox.outbox_event WHERE ctid = ANY (?::tid[]) RETURNING *)
            INSERT INTO io_outbox.outbox_held (subscription, lane, replayed, key_digest, %1$s)
            SELECT subscription, lane, replayed, io_outbox.outbox_key_digest(topic, key, id, position), %1$s
            FROM deleted ORDER BY position
            """.formatted(EventRowMapper.STORED_COLUMNS);

    /** The lateral subquery makes each key one index lookup, whatever the statistics say. */
    private static final String ADVANCE = """
            WITH heads AS MATERIALIZED (
                SELECT k.ctid AS row_ctid, h.id, h.arrival
                FROM unnest(?::text[]) d (digest)
                CROSS JOIN LATERAL (
                    SELECT ctid, * FROM io_outbox.outbox_held_key
                    WHERE subscription = ? AND key_digest = decode(d.digest, 'hex') LIMIT 1) k
                LEFT JOIN LATERAL (
                    SELECT id, arrival FROM io_outbox.outbox_held
                    WHERE subscription = k.subscription AND key_digest = k.key_digest AND arrival >= k.from_arrival
                    ORDER BY arrival LIMIT 1) h ON true),
            freed AS (
                DELETE FROM io_outbox.outbox_held_key
                WHERE ctid = ANY (ARRAY(SELECT row_ctid FROM heads WHERE id IS NULL)) RETURNING 1),
            advanced AS (
                UPDATE io_outbox.outbox_held_key k
                SET head_id = h.id, from_arrival = h.arrival, attempts = 0, waits = 0, error = NULL, dead_handled = false,
                    next_try = statement_timestamp()
                FROM heads h WHERE k.ctid = h.row_ctid AND h.id IS NOT NULL RETURNING 1)
            SELECT (SELECT count(*) FROM freed) + (SELECT count(*) FROM advanced)
            """;

    private static final String SAVE_RETRY_STATES = """
            INSERT INTO io_outbox.outbox_held_key (subscription, lane, key_digest, head_id, attempts, waits, error, next_try)
            SELECT ?, f.lane, io_outbox.outbox_key_digest(f.topic, f.key, f.id, f.position), f.id, f.attempts, f.waits, f.error,
                   statement_timestamp() + f.delay * interval '1 millisecond'
            FROM unnest(?::integer[], ?::bigint[], ?::text[], ?::text[], ?::bytea[], ?::integer[], ?::integer[], ?::text[], ?::bigint[])
                 f (lane, position, id, topic, key, attempts, waits, error, delay)
            ON CONFLICT (subscription, key_digest) DO UPDATE
            SET attempts = excluded.attempts, waits = excluded.waits, error = excluded.error, next_try = excluded.next_try
            """;

    PostgreSqlHeldEventStore(PostgreSqlExecutor sql) {
        super(sql, "outbox_held");
    }

    @Override
    public ClaimedBatch claim(ClaimRequest claim) {
        return sql.executePipeline(
                CLAIM,
                results -> {
                    results.skipBegin().nextRows();
                    return readBatch(results.nextRows());
                },
                claim.takeoverTime().toMillis(),
                PostgreSqlExecutor.toIntArray(claim.lanes()),
                claim.subscription(),
                claim.maxLanes(),
                claim.subscription(),
                claim.maxEvents(),
                claim.inlineBytes());
    }

    private static ClaimedBatch readBatch(ResultSet row) throws SQLException {
        List<StoredEvent> events = new ArrayList<>();
        Map<String, ClaimedBatch.KeyHead> heads = new HashMap<>();
        EventRowMapper mapper = new EventRowMapper();
        for (String lastDigest = ""; row.next(); ) {
            int column = EventRowMapper.NEXT_COLUMN;
            String digest = row.getString(column);
            events.add(mapper.readEvent(row, false));
            if (!digest.equals(lastDigest)) {
                heads.put(
                        events.getLast().locator(),
                        new ClaimedBatch.KeyHead(digest, row.getInt(column + 1), row.getInt(column + 2)));
            }
            lastDigest = digest;
        }
        return ClaimedBatch.ofHeld(events, heads);
    }

    @Override
    public void hold(List<StoredEvent> queued) {
        RowCounts.verify(
                "insert into outbox_held", queued.size(), sql.update(HOLD, EventRowMapper.toLocatorArray(queued)));
    }

    @Override
    public void advanceHeads(int subscription, List<String> digests) {
        RowCounts.verify(
                "update of outbox_held_key",
                digests.size(),
                sql.queryLong(ADVANCE, digests.toArray(String[]::new), subscription));
    }

    @Override
    public void saveRetryStates(int subscription, List<RetryState> states) {
        int savedCount = sql.update(
                SAVE_RETRY_STATES,
                subscription,
                states.stream().mapToInt(state -> state.event().lane()).toArray(),
                states.stream().mapToLong(state -> state.event().position()).toArray(),
                PostgreSqlExecutor.toArray(
                        states, String[]::new, state -> state.event().record().id()),
                PostgreSqlExecutor.toArray(
                        states, String[]::new, state -> state.event().record().topic()),
                PostgreSqlExecutor.toArray(
                        states, byte[][]::new, state -> state.event().record().key()),
                states.stream().mapToInt(RetryState::attempts).toArray(),
                states.stream().mapToInt(RetryState::blockedCount).toArray(),
                PostgreSqlExecutor.toArray(states, String[]::new, state -> sql.dialect.bindText(state.error())),
                PostgreSqlExecutor.toArray(
                        states,
                        Long[]::new,
                        state -> state.delay() == null ? null : state.delay().toMillis()));
        RowCounts.verify("insert into outbox_held_key", states.size(), savedCount);
    }
}
