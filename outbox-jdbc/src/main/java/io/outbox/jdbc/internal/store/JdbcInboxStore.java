package io.outbox.jdbc.internal.store;

import static io.outbox.jdbc.internal.store.SqlExecutor.toArguments;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** The ids that each consumer has processed. Names and ids are compared byte by byte. */
public class JdbcInboxStore {

    protected final SqlExecutor sql;

    public JdbcInboxStore(SqlExecutor sql) {
        this.sql = sql;
    }

    /**
     * Inserts distinct {@code ids} in list order, in the transaction of {@code connection}, and returns those that were
     * absent. It waits for any open transaction that has inserted one of them.
     */
    public Set<String> insertIfAbsent(Connection connection, String consumer, List<String> ids) {
        SqlExecutor session = sql.withConnection(connection);
        byte[] consumerBytes = consumer.getBytes(UTF_8);
        long insertToken = ThreadLocalRandom.current().nextLong();
        long insertedCount = session.insertRows(
                "INSERT INTO io_outbox.outbox_inbox (consumer, id, noted_by)",
                "(?,?,?)",
                ids.stream()
                        .map(id -> toArguments(consumerBytes, id.getBytes(UTF_8), insertToken))
                        .toList(),
                true);
        if (insertedCount == 0 || insertedCount == ids.size()) {
            return insertedCount == 0 ? Set.of() : Set.copyOf(ids);
        }
        // A transaction sees its own rows, however old its snapshot is.
        List<String> keys = ids.stream()
                .map(id -> OutboxTable.formatKey(consumerBytes, id.getBytes(UTF_8)))
                .toList();
        Map<String, Long> tokensById = SqlExecutor.toMap(session.queryByKeys(
                "e.id, e.noted_by",
                OutboxTable.INBOX,
                keys,
                row -> Map.entry(new String(row.getBytes(1), UTF_8), row.getLong(2))));
        tokensById.values().removeIf(token -> token != insertToken);
        return tokensById.keySet();
    }

    /** Deletes up to {@code limit} ids, and returns their count. */
    public long purgeIds(Duration olderThan, int limit) {
        return sql.purgeRows(OutboxTable.INBOX, olderThan, limit);
    }
}
