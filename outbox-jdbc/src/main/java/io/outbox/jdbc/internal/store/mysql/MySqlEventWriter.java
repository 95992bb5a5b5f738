package io.outbox.jdbc.internal.store.mysql;

import io.outbox.jdbc.internal.store.JdbcEventWriter;
import io.outbox.jdbc.internal.store.JdbcSubscriptionStore;
import io.outbox.jdbc.internal.store.SqlExecutor;
import io.outbox.jdbc.spi.SerializedEvent;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

final class MySqlEventWriter extends JdbcEventWriter {

    private final MySqlDialect dialect;

    MySqlEventWriter(SqlExecutor sql, MySqlDialect dialect, JdbcSubscriptionStore subscriptions) {
        super(sql, subscriptions);
        this.dialect = dialect;
    }

    /** Deleting a missing row would take a gap lock that blocks publishers, so this inserts the row first. */
    @Override
    public boolean cancel(Connection connection, String id) {
        int affectedRows = sql.withConnection(connection).update(dialect.disableSnapshotIsolation("""
                INSERT INTO io_outbox.outbox_delayed (id, topic, due_at, number) VALUES (?, '', utc_timestamp(6), -1)
                ON DUPLICATE KEY UPDATE topic = ''
                """), id);
        super.cancel(connection, id);
        // An updated row counts as two.
        return affectedRows == 2;
    }

    @Override
    public void writePreservingLastInsertId(Connection connection, List<SerializedEvent> events) throws SQLException {
        SqlExecutor session = sql.withConnection(connection);
        session.update("SET @outbox_insert_id = last_insert_id()");
        write(connection, events);
        session.update("DO last_insert_id(@outbox_insert_id)");
    }

    @Override
    public boolean rollsBackSilently() {
        return true;
    }
}
