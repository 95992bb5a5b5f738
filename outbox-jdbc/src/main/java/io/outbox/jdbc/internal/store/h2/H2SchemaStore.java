package io.outbox.jdbc.internal.store.h2;

import io.outbox.jdbc.internal.store.JdbcSchemaStore;
import io.outbox.jdbc.internal.store.SqlExecutor;

final class H2SchemaStore extends JdbcSchemaStore {

    /** H2 has no advisory locks, and DDL releases row locks. An embedded database has only this process. */
    private static final Object MIGRATION_LOCK = new Object();

    H2SchemaStore(SqlExecutor sql) {
        super(sql);
    }

    @Override
    public void runExclusively(Runnable migration) {
        synchronized (MIGRATION_LOCK) {
            migration.run();
            sql.update("COMMIT");
        }
    }

    @Override
    protected String getColumnsSql() {
        return "SELECT TABLE_NAME, COLUMN_NAME FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME ILIKE 'outbox%'";
    }
}
