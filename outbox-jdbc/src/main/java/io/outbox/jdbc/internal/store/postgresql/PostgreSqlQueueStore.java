package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.ClaimRequest;
import io.outbox.jdbc.internal.store.ClaimedBatch;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.OutboxTable;
import io.outbox.jdbc.internal.store.QueueStore;
import io.outbox.jdbc.internal.store.SqlExecutor;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.internal.store.postgresql.LowWatermarks.SequenceState;
import io.outbox.jdbc.internal.store.postgresql.LowWatermarks.Snapshot;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

final class PostgreSqlQueueStore extends AbstractPostgreSqlEventStore implements QueueStore {

    private static final Logger log = LoggerFactory.getLogger(PostgreSqlQueueStore.class);
    private static final long POLL_IDLE_TIMEOUT_MILLIS = 60_000;

    /**
     * A crash resets the statistics, also that of one backend, which the postmaster survives. A transaction that began in
     * recovery stays read-only, even if the server is promoted meanwhile.
     */
    private static final String SEQUENCE_STATE = """
            SELECT concat_ws(' ', date_part('epoch', pg_postmaster_start_time())::bigint,
                             (date_part('epoch', pg_stat_get_bgwriter_stat_reset_time()) * 1000)::bigint,
                             pg_relation_filenode('io_outbox.outbox_position'),
                             (SELECT scan_epoch FROM io_outbox.outbox_info WHERE singleton)),
                   last_value - (NOT is_called)::integer, current_setting('transaction_read_only')::boolean
            FROM io_outbox.outbox_position;
            """;

    /** The claimed lanes pass to the read in a setting, so that both fit in one round trip. */
    private static final String CLAIM = PostgreSqlExecutor.BEGIN
            + SEQUENCE_STATE
            + """
            SELECT set_config('outbox.lanes', ARRAY(
                SELECT c.lane
                FROM unnest(?::integer[]) c (lane), LATERAL (
                    SELECT FROM io_outbox.outbox_lane l
                    WHERE l.subscription = ? AND l.lane = c.lane AND NOT l.paused
                      AND (SELECT e.position FROM io_outbox.outbox_event e
                           WHERE e.subscription = l.subscription AND e.lane = c.lane
                             AND e.position > (?::bigint[])[c.lane + 1]
                           ORDER BY e.position LIMIT 1) IS NOT NULL
                    FOR UPDATE SKIP LOCKED) locked
                LIMIT ?)::text, true)::integer[];

            WITH claimed AS MATERIALIZED (
                SELECT s.subscription, c.lane, cardinality(s.lanes) AS lanes,
                       (SELECT true FROM io_outbox.outbox_held_key k
                        WHERE k.subscription = s.subscription AND k.lane = c.lane ORDER BY k.next_try LIMIT 1) AS has_held
                FROM (SELECT ?::integer, current_setting('outbox.lanes')::integer[]) s (subscription, lanes),
                     unnest(s.lanes) c (lane))
            SELECT %1$s,
                   CASE WHEN c.has_held THEN (
                       SELECT true FROM io_outbox.outbox_held_key k
                       WHERE k.subscription = c.subscription
                         AND k.key_digest = io_outbox.outbox_key_digest(e.topic, e.key, e.id, e.position)) END
            FROM claimed c, LATERAL (
                SELECT ctid, *, %2$s AS size, %2$s <= ? AS inline
                FROM io_outbox.outbox_event e
                WHERE e.subscription = c.subscription AND e.lane = c.lane AND e.position > (?::bigint[])[c.lane + 1]
                ORDER BY e.position LIMIT greatest(1, ? / c.lanes)) e
            """.formatted(EventRowMapper.EVENT_COLUMNS, EventRowMapper.SIZE_SQL);

    /** A prepared transaction has no process, and may have changed its id since it was last seen. */
    private static final String POLL = PostgreSqlExecutor.BEGIN + SEQUENCE_STATE + """
            SELECT ARRAY(
                SELECT CASE WHEN pid IS NOT NULL THEN virtualtransaction END FROM pg_locks
                WHERE relation = 'io_outbox.outbox_event'::regclass AND mode = 'RowExclusiveLock'
                  AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
            WHERE ?;

            SELECT (SELECT true FROM io_outbox.outbox_delayed WHERE due_at <= statement_timestamp() ORDER BY due_at LIMIT 1);
            SELECT l.subscription, l.lane, l.paused,
                (SELECT e.position FROM io_outbox.outbox_event e
                 WHERE e.subscription = l.subscription AND e.lane = l.lane
                   AND e.position > (?::bigint[])[(s.number - 1) * ? + l.lane + 1]
                 ORDER BY e.position LIMIT 1),
                (SELECT true FROM io_outbox.outbox_held_key k
                 WHERE k.subscription = l.subscription AND k.lane = l.lane AND k.next_try <= statement_timestamp()
                 ORDER BY k.next_try LIMIT 1)
            FROM unnest(?::integer[]) WITH ORDINALITY s (id, number) JOIN io_outbox.outbox_lane l ON l.subscription = s.id
            """;

    /** The pool's sessions belong to the login role, whatever role they have set. That role may be unable to use the schema. */
    private static final String RESET_ROLE = """
            SELECT set_config('outbox.lane_table', 'io_outbox.outbox_lane'::regclass::oid::text, true), set_config('role', 'none', true);
            """;

    /** Exchanges the relay's role and the one that a listener has set, which also applies to the commit. */
    private static final String SWAP_ROLE = """
            ;SELECT set_config('outbox.other_role', current, true), set_config('role', coalesce(nullif(other, ''), current), true)
            FROM (SELECT current_setting('role'), current_setting('outbox.other_role', true) OFFSET 0) r (current, other)
            """;

    /** No timeout of PostgreSQL 15 covers a client that stops between the messages of one statement. */
    private static final String TERMINATE_IDLE = RESET_ROLE + """
            SELECT count(*) FILTER (WHERE pg_terminate_backend(a.pid))
            FROM pg_stat_activity a
            WHERE a.usename = session_user AND a.datname = current_database()
              AND a.wait_event_type = 'Client' AND a.backend_xid IS NOT NULL
              AND a.query_start < clock_timestamp() - ? * interval '1 millisecond'
              AND a.pid IN (SELECT pid FROM pg_locks
                            WHERE relation = current_setting('outbox.lane_table')::oid AND mode = 'RowShareLock')
            """;

    /** The transaction id tells the session from a later user of the same process, as behind PgBouncer. */
    private static final String TERMINATE = RESET_ROLE + """
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE concat(pid, ' ', backend_xid) = ?
            """;

    final LowWatermarks watermarks = new LowWatermarks();
    private volatile long lastPolledPosition = Long.MAX_VALUE;

    PostgreSqlQueueStore(PostgreSqlExecutor sql) {
        super(sql, "outbox_event");
    }

    @Override
    public ClaimedBatch claim(ClaimRequest request) {
        Snapshot snapshot = watermarks.takeSnapshot(Set.of(request.subscription()));
        long[] startPositions = PostgreSqlExecutor.toLongArray(snapshot.getWatermarks(request.subscription()));
        return sql.executePipeline(
                CLAIM,
                results -> {
                    if (!watermarks.validate(
                            snapshot, readSequenceState(results.skipBegin().nextRow()))) {
                        return new ClaimedBatch(List.of(), List.of(), true, Map.of(), _ -> {});
                    }
                    List<Integer> lanes =
                            List.of((Integer[]) results.nextRow().getArray(1).getArray());
                    List<StoredEvent> events = new ArrayList<>();
                    EventRowMapper mapper = new EventRowMapper();
                    for (ResultSet row = results.nextRows(); row.next(); ) {
                        events.add(mapper.readEvent(row, row.getBoolean(EventRowMapper.NEXT_COLUMN)));
                    }
                    return ClaimedBatch.ofQueued(request, lanes, events, remaining -> {
                        Map<Integer, Long> lowest = new HashMap<>();
                        lanes.forEach(lane -> lowest.put(lane, Long.MAX_VALUE));
                        request.findLastOfFullLanes(lanes.size(), events)
                                .forEach(event -> lowest.put(event.lane(), event.position() + 1));
                        remaining.forEach(event -> lowest.merge(event.lane(), event.position(), Math::min));
                        watermarks.advance(snapshot, request.subscription(), lowest);
                    });
                },
                request.takeoverTime().toMillis(),
                PostgreSqlExecutor.toIntArray(request.lanes()),
                request.subscription(),
                startPositions,
                request.maxLanes(),
                request.subscription(),
                request.inlineBytes(),
                startPositions,
                request.maxEvents());
    }

    /** Queries {@code pg_locks} only if {@code optimizeScans} is true, because that is too expensive for every poll. */
    @Override
    public PollResult poll(Set<Integer> subscriptions, boolean optimizeScans) {
        Snapshot snapshot = watermarks.takeSnapshot(subscriptions);
        LaneScan scan = scanLanes(
                subscriptions,
                snapshot::getWatermarks,
                optimizeScans && snapshot.stablePosition() != lastPolledPosition);
        if (!watermarks.validate(snapshot, scan.sequence())) {
            return poll(subscriptions, optimizeScans);
        }
        lastPolledPosition = scan.sequence().lastPosition();
        if (scan.writers() != null) {
            watermarks.recordWriters(snapshot, scan.sequence(), scan.writers());
        }
        scan.lowestPositions().forEach((subscription, lowest) -> watermarks.advance(snapshot, subscription, lowest));
        return scan.result();
    }

    /** Scans from zero, for rows that something other than the outbox has inserted below a watermark. */
    @Override
    public void verifyScans(Set<Integer> subscriptions) {
        Snapshot snapshot = watermarks.takeSnapshot(subscriptions);
        LaneScan scan = scanLanes(subscriptions, _ -> LowWatermarks.ZERO, false);
        if (!watermarks.validate(snapshot, scan.sequence())) {
            return;
        }
        scan.lowestPositions()
                .forEach((subscription, lowestByLane) -> lowestByLane.forEach((lane, lowest) -> {
                    long watermark = snapshot.getWatermarks(subscription).get(lane);
                    if (lowest <= watermark) {
                        log.warn(
                                "Found position {} below low watermark {} (subscription id={}, lane={}); resetting the watermarks."
                                        + " Possible causes: a manual INSERT into outbox_event, or a reset of outbox_position.",
                                lowest,
                                watermark,
                                subscription,
                                lane);
                        watermarks.reset(scan.sequence().epoch());
                    }
                }));
    }

    private LaneScan scanLanes(
            Set<Integer> subscriptions, IntFunction<List<Long>> startPositions, boolean listWriters) {
        List<Integer> ids = List.copyOf(subscriptions);
        return sql.executePipeline(
                POLL,
                results -> {
                    SequenceState sequence =
                            readSequenceState(results.skipBegin().nextRow());
                    Set<String> writers = readWriters(results.nextRows());
                    PollResult result = new PollResult(
                            new HashSet<>(), new HashSet<>(), results.nextRow().getBoolean(1));
                    Map<Integer, Map<Integer, Long>> lowestPositions = new HashMap<>();
                    for (ResultSet row = results.nextRows(); row.next(); ) {
                        int subscription = row.getInt(1);
                        boolean paused = row.getBoolean(3);
                        Long lowest = row.getObject(4, Long.class);
                        lowestPositions
                                .computeIfAbsent(subscription, _ -> new HashMap<>())
                                .put(row.getInt(2), Objects.requireNonNullElse(lowest, Long.MAX_VALUE));
                        if (!paused && lowest != null) {
                            result.queued().add(subscription);
                        }
                        if (!paused && row.getBoolean(5)) {
                            result.heldDue().add(subscription);
                        }
                    }
                    return new LaneScan(sequence, writers, lowestPositions, result);
                },
                POLL_IDLE_TIMEOUT_MILLIS,
                listWriters,
                PostgreSqlExecutor.toLongArray(ids.stream()
                        .flatMap(id -> startPositions.apply(id).stream())
                        .toList()),
                OutboxStore.LANES,
                PostgreSqlExecutor.toIntArray(ids));
    }

    @Override
    public void beforeHandler() {
        sql.execute(PostgreSqlExecutor.SET_APPLICATION_PLANNER + SWAP_ROLE, PreparedStatement::execute);
    }

    @Override
    public void afterHandler() {
        sql.execute(PostgreSqlExecutor.SET_RELAY_PLANNER + SWAP_ROLE, PreparedStatement::execute);
    }

    @Override
    public String readSessionId() {
        return sql.query("SELECT concat(pg_backend_pid(), ' ', pg_current_xact_id()::xid)", row -> row.getString(1))
                .getFirst();
    }

    @Override
    public void terminateSession(String sessionId) {
        sql.execute(TERMINATE, PreparedStatement::execute, sessionId);
    }

    @Override
    public int terminateIdleLockHolders(Duration idleTimeout) {
        return Math.toIntExact(sql.executePipeline(
                TERMINATE_IDLE, PostgreSqlExecutor.PipelineResults::nextCount, idleTimeout.toMillis()));
    }

    @Override
    public long purgeHistory(Duration olderThan, int limit) {
        return sql.purgeRows(OutboxTable.HISTORY, olderThan, limit);
    }

    /** A standby's sequence is up to 32 values ahead of the primary's, so no watermark may be derived from it. */
    private SequenceState readSequenceState(ResultSet row) throws SQLException {
        if (row.getBoolean(3)) {
            watermarks.reset("");
        }
        SqlExecutor.verifyWritable(row.getBoolean(3));
        return new SequenceState(row.getString(1), row.getLong(2));
    }

    private static @Nullable Set<String> readWriters(ResultSet row) throws SQLException {
        if (!row.next()) {
            return null;
        }
        List<String> writers = Arrays.asList((String[]) row.getArray(1).getArray());
        return writers.contains(null) ? null : Set.copyOf(writers);
    }

    /** @param writers the open transactions that may have allocated a position, or {@code null} if that is unknown */
    private record LaneScan(
            SequenceState sequence,
            @Nullable Set<String> writers,
            Map<Integer, Map<Integer, Long>> lowestPositions,
            PollResult result) {}
}
