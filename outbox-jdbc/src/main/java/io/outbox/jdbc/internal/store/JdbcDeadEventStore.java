package io.outbox.jdbc.internal.store;

import io.outbox.sink.OutboxRecord;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The dead events whose handler has not yet committed. Those of paused lanes are excluded. */
public record JdbcDeadEventStore(OutboxStore store) {

    private static final String UNHANDLED_KEYS = "io_outbox.outbox_lane l JOIN io_outbox.outbox_held_key k"
            + " ON k.subscription = l.subscription AND k.lane = l.lane"
            + " AND NOT l.paused AND k.next_try IS NULL AND NOT k.dead_handled";

    /** Returns the keys of the broker and the listeners whose number is above {@code afterNumber}, in that order. */
    public List<DeadKey> findUnhandledKeys(long afterNumber, int limit) {
        SqlExecutor sql = store.sql();
        return sql.query(
                "SELECT k.number, k.subscription, k.key_digest, k.head_id FROM " + UNHANDLED_KEYS
                        + " WHERE l.subscription >= 0 AND k.number > ? ORDER BY k.number LIMIT ?",
                row -> new DeadKey(
                        row.getLong(1), row.getInt(2), HexFormat.of().formatHex(row.getBytes(3)), sql.readText(row, 4)),
                afterNumber,
                limit);
    }

    /** Takes no lock. The result is empty if the event is no longer dead and unhandled. */
    public Optional<DeadRow> readEvent(DeadKey key) {
        SqlExecutor sql = store.sql();
        String query =
                "SELECT e." + JdbcEventRowStore.CONTENT_COLUMNS.replace(", ", ", e.") + ", k.attempts, k.error FROM "
                        + UNHANDLED_KEYS + " " + JdbcAdminStore.getHeadJoin(sql.dialect)
                        + " WHERE k.subscription = ? AND k.key_digest = ? AND k.head_id = ?";
        return sql
                .query(
                        query,
                        row -> new DeadRow(
                                JdbcEventRowStore.readContent(sql, row).toRecord(),
                                row.getInt(8),
                                Objects.requireNonNullElse(sql.dialect.readText(row, 9), "")),
                        key.subscription(),
                        HexFormat.of().parseHex(key.digest()),
                        key.eventId())
                .stream()
                .findFirst();
    }

    /** Waits for the key's lane. Returns {@code false}, and changes nothing, if the event is no longer dead and unhandled. */
    public boolean completeEvent(DeadKey key, boolean discard) {
        if (!store.admin().lockKeysWithHead(key.subscription(), key.eventId()).contains(key.digest())
                || readEvent(key).isEmpty()) {
            return false;
        }
        if (discard) {
            store.admin().deleteHeads(key.subscription(), List.of(key.digest()));
            store.held().advanceHeads(key.subscription(), List.of(key.digest()));
        } else {
            store.sql()
                    .update(
                            "UPDATE io_outbox.outbox_held_key SET dead_handled = true WHERE subscription = ? AND key_digest = ?",
                            key.subscription(),
                            HexFormat.of().parseHex(key.digest()));
        }
        return true;
    }

    /** A held key whose first event, {@code eventId}, is dead. */
    public record DeadKey(long number, int subscription, String digest, String eventId) {}

    /** A dead event with its retry state. */
    public record DeadRow(OutboxRecord record, int attempts, String error) {}
}
