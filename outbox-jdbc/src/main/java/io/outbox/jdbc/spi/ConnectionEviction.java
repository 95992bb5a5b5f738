package io.outbox.jdbc.spi;

import java.sql.Connection;
import java.sql.SQLException;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.support.TransactionSynchronization;

/** Aborts a connection after the rollback. A pool discards a connection that fails when it is returned. */
record ConnectionEviction(Connection connection) implements TransactionSynchronization {

    @Override
    public void afterCompletion(int status) {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            LoggerFactory.getLogger(ConnectionEviction.class).debug("Cannot abort a read-only connection", e);
        }
    }
}
