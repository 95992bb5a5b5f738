package io.outbox.jdbc.spi;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * The application's data source, for the outbox's own transactions. Spring finds a thread's connection by the data
 * source's identity, so this wrapper gets a connection of its own.
 */
final class IsolatedDataSource extends DelegatingDataSource {

    /** Bounds every wait of a connection: some drivers ask the server even to switch auto-commit, outside the transaction. */
    static final ScopedValue<Duration> NETWORK_TIMEOUT = ScopedValue.newInstance();

    IsolatedDataSource(DataSource applications) {
        super(applications);
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        if (!NETWORK_TIMEOUT.isBound()) {
            return connection;
        }
        NetworkTimeoutScope timeout;
        try {
            timeout = NetworkTimeoutScope.set(connection, NETWORK_TIMEOUT.get());
        } catch (RuntimeException e) {
            JdbcUtils.closeConnection(connection);
            throw e;
        }
        return (Connection) Proxy.newProxyInstance(
                IsolatedDataSource.class.getClassLoader(),
                new Class<?>[] {Connection.class},
                (proxy, method, arguments) -> {
                    if (method.getName().equals("close")) {
                        timeout.restore();
                    }
                    try {
                        return method.invoke(connection, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getTargetException();
                    }
                });
    }
}
