package io.outbox.jdbc.internal.publish;

import io.outbox.jdbc.internal.store.RollbackGuard;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The data sources whose database can roll a transaction back implicitly and continue in a new one. The savepoint is
 * set at begin, because an application can catch a deadlock before it publishes.
 */
final class RollbackGuardRegistry {

    private static final Logger log = LoggerFactory.getLogger(RollbackGuardRegistry.class);
    private static final List<WeakReference<DataSource>> dataSources = new CopyOnWriteArrayList<>();

    private RollbackGuardRegistry() {}

    static synchronized void registerDataSource(DataSource dataSource) {
        dataSources.removeIf(reference -> reference.refersTo(null) || reference.refersTo(dataSource));
        dataSources.add(new WeakReference<>(dataSource));
    }

    /** Sets the savepoint on the {@code connections} of registered data sources, and returns those connections. */
    static List<ConnectionHolder> guardConnections(List<ConnectionHolder> connections) {
        List<ConnectionHolder> guardedConnections = new ArrayList<>(1);
        for (WeakReference<DataSource> reference : dataSources) {
            DataSource dataSource = reference.get();
            if (dataSource != null
                    && TransactionSynchronizationManager.getResource(dataSource) instanceof ConnectionHolder holder
                    && connections.contains(holder)
                    && !guardedConnections.contains(holder)) {
                guardedConnections.add(holder);
                try {
                    RollbackGuard.TRANSACTION.set(holder.getConnection());
                } catch (RuntimeException e) {
                    // Spring would leave the transaction open if afterBegin threw. The check before commit fails
                    // instead.
                    log.debug("Cannot set the savepoint that detects an implicit rollback", e);
                }
            }
        }
        return guardedConnections;
    }
}
