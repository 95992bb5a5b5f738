package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.EventRowStore;
import io.outbox.jdbc.internal.store.RowCounts;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.sink.OutboxRecord;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;

/**
 * Finds rows by ctid, which saves an index lookup for each. A ctid is valid until the round ends: the lane lock prevents
 * other changes to the row, and the query's lock on the table prevents a rewrite.
 */
abstract class AbstractPostgreSqlEventStore implements EventRowStore {

    final PostgreSqlExecutor sql;

    private final String load;
    private final String age;
    private final String delete;
    private final String moveToHistory;

    AbstractPostgreSqlEventStore(PostgreSqlExecutor sql, String table) {
        this.sql = sql;
        load = """
                SELECT id, topic, key, headers, payload, partition, timestamp_ms, ctid
                FROM io_outbox.%s WHERE ctid = ANY (?::tid[])
                """.formatted(table);
        age = """
                SELECT greatest(0, (extract(epoch FROM clock_timestamp() - published_at) * 1000000)::bigint)
                FROM io_outbox.%s WHERE ctid = ?::tid
                """.formatted(table);
        String begin = "SELECT CASE WHEN ? THEN set_config('synchronous_commit', 'off', true) END;";
        delete = begin + "DELETE FROM io_outbox.%s WHERE ctid = ANY (?::tid[])".formatted(table);
        // In the order of the positions, so that two subscriptions with the same events cannot deadlock.
        moveToHistory = begin + """
                WITH deleted AS (DELETE FROM io_outbox.%1$s WHERE ctid = ANY (?::tid[]) RETURNING replayed, %2$s),
                inserted AS (
                    INSERT INTO io_outbox.outbox_history (%2$s) SELECT %2$s FROM deleted WHERE replayed IS NULL
                    ORDER BY position ON CONFLICT DO NOTHING)
                SELECT count(*) FROM deleted
                """.formatted(table, EventRowMapper.STORED_COLUMNS);
    }

    @Override
    public Map<String, OutboxRecord> load(List<StoredEvent> events) {
        EventRowMapper mapper = new EventRowMapper();
        return sql.queryMap(
                load,
                row -> Map.entry(row.getString(8), mapper.readRecord(row.getString(1), row)),
                EventRowMapper.toLocatorArray(events));
    }

    @Override
    public Duration readAge(StoredEvent event) {
        return Duration.of(sql.queryLong(age, event.locator()), ChronoUnit.MICROS);
    }

    @Override
    public void remove(List<StoredEvent> events, DeleteOptions options) {
        long removed = sql.executePipeline(
                options.keepHistory() ? moveToHistory : delete,
                PostgreSqlExecutor.PipelineResults::nextCount,
                options.asyncCommit(),
                EventRowMapper.toLocatorArray(events));
        RowCounts.verify("delete of delivered events", events.size(), removed);
    }
}
