package io.outbox.jdbc.internal.admin;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.Set;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * Keeps all of Flyway's work inside a transaction that is already open. By default, it takes two connections and
 * changes their sessions between transactions, which blocks on a small pool and leaks through PgBouncer.
 */
final class SingleTransactionDataSource {

    private static final Set<String> IGNORED_METHODS = Set.of("commit", "setAutoCommit", "close");

    private SingleTransactionDataSource() {}

    static DataSource wrapConnection(Connection connection) {
        Object wrapper = Proxy.newProxyInstance(
                SingleTransactionDataSource.class.getClassLoader(),
                new Class<?>[] {Connection.class},
                (proxy, method, arguments) -> {
                    try {
                        return IGNORED_METHODS.contains(method.getName()) ? null : method.invoke(connection, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getTargetException();
                    }
                });
        return new SingleConnectionDataSource((Connection) wrapper, false);
    }
}
