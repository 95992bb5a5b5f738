package io.outbox.jdbc.internal.store.postgresql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Replay;
import io.outbox.jdbc.internal.store.RequeueStore;
import java.sql.ResultSet;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

final class PostgreSqlRequeueStore implements RequeueStore {

    /** A row that an open transaction is cancelling is skipped, and is released later if that rolls back. */
    private static final String RELEASE = PostgreSqlExecutor.SET_RELAY_PLANNER + ";"
            + """
            SELECT set_config('outbox.locked', EXISTS (SELECT FROM io_outbox.outbox_info FOR UPDATE SKIP LOCKED)::text, true);
            WITH due AS MATERIALIZED (
                SELECT d.*, sum(size) OVER (ORDER BY due_at, number) - size AS bytes_before,
                       EXISTS (SELECT FROM io_outbox.outbox_subscription s
                               WHERE io_outbox.outbox_takes(s.topic, s.local_topics, d.topic)) AS routable
                FROM (SELECT ctid AS row_ctid, topic, due_at, number, %2$s AS size FROM io_outbox.outbox_delayed
                      WHERE due_at <= statement_timestamp() AND current_setting('outbox.locked')::boolean
                      ORDER BY due_at, number LIMIT ? FOR UPDATE SKIP LOCKED) d),
            postponed AS (
                UPDATE io_outbox.outbox_delayed SET due_at = statement_timestamp() + ? * interval '1 millisecond'
                WHERE ctid = ANY (ARRAY(SELECT row_ctid FROM due WHERE NOT routable)) RETURNING 1),
            deleted AS (
                DELETE FROM io_outbox.outbox_delayed
                WHERE ctid = ANY (ARRAY(SELECT row_ctid FROM due WHERE routable AND bytes_before < ?)) RETURNING *),
            e AS MATERIALIZED (
                SELECT nextval('io_outbox.outbox_position') AS position, * FROM (SELECT * FROM deleted ORDER BY due_at, number) g),
            queued AS (%1$s)
            SELECT (SELECT count(*) FROM deleted), (SELECT count(*) FROM postponed)
            """.formatted(PostgreSqlEventWriter.INSERT_FROM_E, EventRowMapper.SIZE_SQL);

    /** A batch includes all rows of its last position. Several rows share a position only if the sequence was reset. */
    private static final String REPLAY = """
            WITH request (subscription, after, last, topic, key, since, until) AS MATERIALIZED (
                VALUES (?::integer, ?::bigint, ?::bigint, ?::text, ?::bytea, ?::timestamptz, ?::timestamptz)),
            batch AS MATERIALIZED (
                SELECT max(position) AS last FROM (
                    SELECT position, sum(size) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) - size AS bytes_before
                    FROM (SELECT position, %2$s AS size FROM io_outbox.outbox_history
                          WHERE position > (SELECT after FROM request) AND position <= (SELECT last FROM request)
                          ORDER BY position LIMIT ?) h) h
                WHERE bytes_before < ?),
            e AS MATERIALIZED (
                SELECT nextval('io_outbox.outbox_position') AS position, a.subscription, h.*
                FROM request a JOIN io_outbox.outbox_subscription s ON s.id = a.subscription, LATERAL (
                    SELECT %1$s FROM io_outbox.outbox_history h
                    WHERE h.position > a.after AND h.position <= (SELECT last FROM batch)
                      AND io_outbox.outbox_takes(s.topic, s.local_topics, h.topic)
                      AND (a.topic IS NULL OR h.topic = a.topic) AND (a.key IS NULL OR h.key = a.key)
                      AND (a.since IS NULL OR h.published_at >= a.since) AND (a.until IS NULL OR h.published_at < a.until)
                    ORDER BY h.position, h.published_at) h),
            queued AS (
                INSERT INTO io_outbox.outbox_event (subscription, lane, position, replayed, %1$s)
                SELECT subscription, io_outbox.outbox_lane_of(key, position), position, true, %1$s FROM e RETURNING 1)
            SELECT (SELECT count(*) FROM queued), coalesce((SELECT last FROM batch), (SELECT last FROM request))
            """.formatted(EventRowMapper.CONTENT_COLUMNS, EventRowMapper.SIZE_SQL);

    private final PostgreSqlExecutor sql;

    PostgreSqlRequeueStore(PostgreSqlExecutor sql) {
        this.sql = sql;
    }

    @Override
    public ReleaseResult releaseDueEvents(BatchLimit limit, Duration postponement) {
        return sql.executePipeline(
                RELEASE,
                results -> {
                    results.nextRows();
                    ResultSet row = results.nextRow();
                    return new ReleaseResult(row.getLong(1), row.getLong(2));
                },
                limit.rows(),
                postponement.toMillis(),
                limit.bytes());
    }

    @Override
    public ReplayResult replayBatch(int subscription, Replay replay, PositionRange range, BatchLimit limit) {
        String key = replay.key();
        return sql.executePipeline(
                PostgreSqlExecutor.SET_RELAY_PLANNER + ";" + REPLAY,
                results -> {
                    ResultSet row = results.nextRow();
                    return new ReplayResult(row.getLong(1), row.getLong(2));
                },
                subscription,
                range.after(),
                range.last(),
                replay.topic(),
                key == null ? null : key.getBytes(UTF_8),
                formatInstant(replay.from()),
                formatInstant(replay.until()),
                limit.rows(),
                limit.bytes());
    }

    private static @Nullable String formatInstant(@Nullable Instant time) {
        return time == null ? null : time.toString();
    }
}
