package io.outbox.jdbc.internal.store.mysql;

import io.outbox.jdbc.internal.store.JdbcQueueStore;
import io.outbox.jdbc.internal.store.RollbackGuard;
import io.outbox.jdbc.internal.store.SqlExecutor;

final class MySqlQueueStore extends JdbcQueueStore {

    /** A listener that catches a deadlock has lost the round's lane locks and its earlier changes. */
    private static final RollbackGuard HANDLER_GUARD = new RollbackGuard("outbox_round");

    MySqlQueueStore(SqlExecutor sql) {
        // MariaDB's variables are OFF or 0, depending on the version.
        super(sql, "concat(@@read_only, @@innodb_read_only) NOT IN ('00', 'OFFOFF', 'OFF0', '0OFF')");
    }

    @Override
    public void beforeHandler() {
        HANDLER_GUARD.set(sql.getConnection());
    }

    @Override
    public void afterHandler() {
        HANDLER_GUARD.verifyAndRelease(sql.getConnection());
    }

    @Override
    public String readSessionId() {
        return sql.query("SELECT concat(connection_id(), ' ', @@hostname, ' ', @@port)", row -> row.getString(1))
                .getFirst();
    }

    /** Behind a load balancer, the same connection id on another server is another session. */
    @Override
    public void terminateSession(String sessionId) {
        int separator = sessionId.indexOf(' ');
        long connectionId = Long.parseLong(sessionId, 0, separator, 10);
        if (readSessionId().endsWith(sessionId.substring(separator))
                && sql.hasRows("SELECT 1 FROM information_schema.processlist WHERE id = ?", connectionId)) {
            sql.update("KILL " + connectionId);
        }
    }
}
