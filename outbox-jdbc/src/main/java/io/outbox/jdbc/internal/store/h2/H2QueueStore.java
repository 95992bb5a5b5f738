package io.outbox.jdbc.internal.store.h2;

import io.outbox.jdbc.internal.store.JdbcQueueStore;
import io.outbox.jdbc.internal.store.SqlExecutor;

final class H2QueueStore extends JdbcQueueStore {

    H2QueueStore(SqlExecutor sql) {
        super(sql, "READONLY()");
    }

    @Override
    public String readSessionId() {
        return "";
    }

    /** Closing the connection releases its locks. ABORT_SESSION would leave a closed connection in the pool. */
    @Override
    public void terminateSession(String sessionId) {}
}
