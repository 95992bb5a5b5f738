package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.spi.HeaderCodec;
import io.outbox.sink.OutboxRecord;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** The columns that queued, held and historical events share, and a reader of them for one result. */
final class EventRowMapper {

    static final String CONTENT_COLUMNS = "id, topic, key, headers, payload, partition, timestamp_ms";
    static final String STORED_COLUMNS = "position, published_at, " + CONTENT_COLUMNS;

    /** The lengths come from the values' headers, so a large payload is not fetched for them. */
    static final String SIZE_SQL =
            "coalesce(octet_length(key), 0) + coalesce(octet_length(headers), 0) + coalesce(octet_length(payload), 0)";

    /** Selects from {@code e} what {@link #readEvent} reads; {@code e.inline} says whether to include the content. */
    static final String EVENT_COLUMNS = """
            CASE WHEN e.inline THEN e.id END, e.topic, CASE WHEN e.inline THEN e.key END,
            CASE WHEN e.inline THEN e.headers END, CASE WHEN e.inline THEN e.payload END, e.partition, e.timestamp_ms,
            e.ctid, e.lane, e.position, e.size""";

    /** The index of the first column after {@link #EVENT_COLUMNS}. */
    static final int NEXT_COLUMN = 12;

    private String lastTopic = "";

    StoredEvent readEvent(ResultSet row, boolean followsHeld) throws SQLException {
        String id = row.getString(1);
        return new StoredEvent(
                row.getInt(9),
                row.getLong(10),
                row.getString(8),
                row.getInt(11),
                followsHeld,
                id == null ? null : readRecord(id, row));
    }

    /** Reads a row that starts with id, topic, key, headers, payload, partition and timestamp. */
    OutboxRecord readRecord(String id, ResultSet row) throws SQLException {
        // Sinks look a topic up several times for each record, which is faster with one instance.
        String topic = row.getString(2);
        if (!topic.equals(lastTopic)) {
            lastTopic = topic;
        }
        return new OutboxRecord(
                id,
                lastTopic,
                row.getBytes(3),
                row.getBytes(5),
                HeaderCodec.decode(id, row.getBytes(4)),
                row.getObject(6, Integer.class),
                row.getObject(7, Long.class));
    }

    /** Returns an array literal of the rows' ctid values. */
    static String toLocatorArray(List<StoredEvent> events) {
        StringBuilder array = new StringBuilder(16 * events.size()).append('{');
        for (StoredEvent event : events) {
            array.append(array.length() == 1 ? "\"" : ",\"")
                    .append(event.locator())
                    .append('"');
        }
        return array.append('}').toString();
    }
}
