package io.outbox.jdbc.internal.store;

import io.outbox.jdbc.spi.SerializedEvent;
import java.util.List;

/** Reads delayed events before they are due. A locked row is being cancelled by an open transaction, and is skipped. */
public record JdbcDelayedEventStore(OutboxStore store) {

    public List<SerializedEvent> findEvents() {
        SqlExecutor sql = store.sql();
        String query = "SELECT %s, %s FROM io_outbox.outbox_delayed ORDER BY number FOR UPDATE SKIP LOCKED"
                .formatted(JdbcEventRowStore.CONTENT_COLUMNS, sql.dialect.toEpochMicrosSql("due_at"));
        return sql.query(query, row -> {
            SerializedEvent event = JdbcEventRowStore.readContent(sql, row);
            return new SerializedEvent(
                    event.id(),
                    event.topic(),
                    event.key(),
                    event.headers(),
                    event.payload(),
                    null,
                    null,
                    SqlExecutor.readInstant(row, 8));
        });
    }

    public boolean removeEvent(String id) {
        return store.sql().hasRows("SELECT 1 FROM io_outbox.outbox_delayed WHERE id = ? FOR UPDATE SKIP LOCKED", id)
                && store.sql().update("DELETE FROM io_outbox.outbox_delayed WHERE id = ?", id) > 0;
    }
}
