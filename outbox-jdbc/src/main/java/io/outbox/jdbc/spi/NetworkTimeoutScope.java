package io.outbox.jdbc.spi;

import io.outbox.OutboxException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.support.TransactionSynchronization;

/** Bounds the wait for the database until the current transaction has ended, since not every pool resets the bound. */
final class NetworkTimeoutScope implements TransactionSynchronization {

    private static final Logger log = LoggerFactory.getLogger(NetworkTimeoutScope.class);

    private final Connection connection;
    private final int originalMillis;

    private NetworkTimeoutScope(Connection connection, int originalMillis) {
        this.connection = connection;
        this.originalMillis = originalMillis;
    }

    static NetworkTimeoutScope set(Connection connection, Duration duration) {
        try {
            NetworkTimeoutScope timeout = new NetworkTimeoutScope(connection, connection.getNetworkTimeout());
            connection.setNetworkTimeout(Runnable::run, Math.toIntExact(duration.toMillis()));
            return timeout;
        } catch (SQLException e) {
            throw new OutboxException("Cannot set the connection's network timeout: " + e.getMessage(), e);
        }
    }

    @Override
    public void afterCompletion(int status) {
        restore();
    }

    void restore() {
        try {
            connection.setNetworkTimeout(Runnable::run, originalMillis);
        } catch (SQLException e) {
            log.debug("Cannot restore the network timeout of a broken connection", e);
        }
    }
}
