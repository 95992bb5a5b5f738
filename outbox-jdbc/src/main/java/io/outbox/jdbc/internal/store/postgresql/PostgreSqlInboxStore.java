package io.outbox.jdbc.internal.store.postgresql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.jdbc.internal.store.JdbcInboxStore;
import io.outbox.jdbc.internal.store.SqlExecutor;
import java.sql.Connection;
import java.util.List;
import java.util.Set;

final class PostgreSqlInboxStore extends JdbcInboxStore {

    /** The function starts a subtransaction, which is slower, so READ COMMITTED transactions use the plain insert. */
    private static final String INSERT = """
            WITH input AS (
                SELECT ?::bytea AS consumer, ?::bytea[] AS ids,
                       current_setting('transaction_isolation') = 'read committed' AS is_read_committed),
            inserted AS (
                INSERT INTO io_outbox.outbox_inbox (consumer, id) SELECT consumer, unnest(ids) FROM input WHERE is_read_committed
                ON CONFLICT DO NOTHING RETURNING id)
            SELECT id FROM inserted
            UNION ALL
            SELECT unnest(io_outbox.outbox_insert_inbox_ids(consumer, ids)) FROM input WHERE NOT is_read_committed
            """;

    PostgreSqlInboxStore(SqlExecutor sql) {
        super(sql);
    }

    @Override
    public Set<String> insertIfAbsent(Connection connection, String consumer, List<String> ids) {
        return Set.copyOf(sql.withConnection(connection)
                .query(
                        INSERT,
                        row -> new String(row.getBytes(1), UTF_8),
                        consumer.getBytes(UTF_8),
                        PostgreSqlExecutor.toArray(ids, byte[][]::new, id -> id.getBytes(UTF_8))));
    }
}
