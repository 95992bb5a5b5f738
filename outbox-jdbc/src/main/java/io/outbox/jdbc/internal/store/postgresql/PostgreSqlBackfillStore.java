package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.JdbcBackfillStore;
import io.outbox.jdbc.internal.store.SqlExecutor;

final class PostgreSqlBackfillStore extends JdbcBackfillStore {

    PostgreSqlBackfillStore(SqlExecutor sql) {
        super(sql, new EventColumns("position", "replayed IS NULL", "replayed", "true"));
    }

    /** The column is part of the epoch of {@link LowWatermarks}. */
    @Override
    public void invalidateScans() {
        sql.update("UPDATE io_outbox.outbox_info SET scan_epoch = scan_epoch + 1");
    }
}
