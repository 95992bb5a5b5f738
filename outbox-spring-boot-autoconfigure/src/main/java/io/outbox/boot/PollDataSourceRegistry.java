package io.outbox.boot;

import com.zaxxer.hikari.HikariDataSource;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The connections to other databases that are polled. None is opened until it is used. */
final class PollDataSourceRegistry implements AutoCloseable {

    /** A source that waits for a connection blocks one of the relay's workers. */
    private static final long CONNECTION_TIMEOUT_MILLIS = 5000;

    private final List<Runnable> closeActions = new ArrayList<>();

    /** {@code null} for a source in the outbox's own database. */
    synchronized @Nullable DataSource createDataSource(String name, PollProperties source) {
        if (source.url() == null) {
            if (source.username() != null || source.password() != null) {
                throw new IllegalArgumentException(
                        "outbox.capture.poll." + name + ".url is required with a username or a password.");
            }
            return null;
        }
        return HikariFactory.createPool(name, source, closeActions);
    }

    @Override
    public synchronized void close() {
        closeActions.forEach(Runnable::run);
    }

    /** A separate class, so that HikariCP is required only for polling another database. */
    private static final class HikariFactory {
        static DataSource createPool(String name, PollProperties source, List<Runnable> closeActions) {
            HikariDataSource pool = new HikariDataSource();
            pool.setPoolName("outbox-poll-" + name);
            pool.setJdbcUrl(source.url());
            pool.setUsername(source.username());
            pool.setPassword(source.password());
            pool.setMaximumPoolSize(1);
            pool.setConnectionTimeout(CONNECTION_TIMEOUT_MILLIS);
            closeActions.add(pool::close);
            return pool;
        }
    }
}
