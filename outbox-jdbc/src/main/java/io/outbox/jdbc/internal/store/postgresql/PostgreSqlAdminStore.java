package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.JdbcAdminStore;
import io.outbox.jdbc.internal.store.SqlExecutor;

final class PostgreSqlAdminStore extends JdbcAdminStore {

    private final SqlExecutor sql;

    PostgreSqlAdminStore(SqlExecutor sql) {
        super(sql);
        this.sql = sql;
    }

    @Override
    public void lockOutbox() {
        sql.hasRows("SELECT FROM io_outbox.outbox_info FOR UPDATE");
    }

    @Override
    protected byte[] computeKeyDigest(String topic, byte[] key) {
        return sql.query("SELECT io_outbox.outbox_key_digest(?, ?, '', 0)", row -> row.getBytes(1), topic, key)
                .getFirst();
    }
}
