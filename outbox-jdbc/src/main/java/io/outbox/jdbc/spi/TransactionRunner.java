package io.outbox.jdbc.spi;

import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Runs every transaction that the outbox begins, with its isolation level, idle timeout and network timeout. Such a
 * transaction never joins one of the application's, even on the same thread. Immutable and thread-safe.
 */
public final class TransactionRunner {

    /** The network timeout of work that may scan or lock a whole table, such as a migration or an admin command. */
    public static final Duration LONG_TIMEOUT = Duration.ofHours(1);

    private static final TransactionDefinition REQUIRES_NEW =
            new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

    /** Shared by derived runners, so that one store serves the transactions of all of them. */
    private final ScopedValue<TransactionRunner> active;

    private final DataSource dataSource;
    private final PlatformTransactionManager manager;
    private final JdbcTemplate jdbc;
    private final @Nullable TaskDecorator decorator;
    private final Runnable sessionSetup;
    private final Supplier<Duration> networkTimeout;

    /** Creates a runner with no session setup, whose transactions the application's statements never join. */
    public TransactionRunner(DataSource dataSource) {
        this(dataSource, null);
    }

    /** The {@code decorator} surrounds each transaction, and must run it on the same thread. */
    public TransactionRunner(DataSource applicationDataSource, @Nullable TaskDecorator decorator) {
        active = ScopedValue.newInstance();
        dataSource = new IsolatedDataSource(applicationDataSource);
        manager = createManager(dataSource);
        jdbc = new JdbcTemplate(dataSource);
        this.decorator = decorator;
        sessionSetup = () -> {};
        networkTimeout = () -> LONG_TIMEOUT;
    }

    private TransactionRunner(
            TransactionRunner parent,
            DataSource dataSource,
            PlatformTransactionManager manager,
            Runnable sessionSetup,
            Supplier<Duration> networkTimeout) {
        active = parent.active;
        decorator = parent.decorator;
        jdbc = dataSource.equals(parent.dataSource) ? parent.jdbc : new JdbcTemplate(dataSource);
        this.dataSource = dataSource;
        this.manager = manager;
        this.sessionSetup = sessionSetup;
        this.networkTimeout = networkTimeout;
    }

    /** Returns a runner whose {@code setup} sets READ COMMITTED and the {@code idleTimeout} that it is given, as a transaction's first statement. */
    public TransactionRunner withSessionSetup(Consumer<Duration> setup, Supplier<Duration> idleTimeout) {
        return new TransactionRunner(this, dataSource, manager, () -> setup.accept(idleTimeout.get()), networkTimeout);
    }

    /** Returns a runner that fails when a statement or the commit is unanswered for {@code timeout}. */
    public TransactionRunner withNetworkTimeout(Supplier<Duration> timeout) {
        return new TransactionRunner(this, dataSource, manager, sessionSetup, timeout);
    }

    /** Returns a runner whose transactions the application's statements on {@code applicationDataSource} join. */
    public TransactionRunner withManager(DataSource applicationDataSource, PlatformTransactionManager manager) {
        return new TransactionRunner(this, applicationDataSource, manager, sessionSetup, networkTimeout);
    }

    public static JdbcTransactionManager createManager(DataSource dataSource) {
        JdbcTransactionManager manager = new JdbcTransactionManager(dataSource);
        manager.setRollbackOnCommitFailure(true);
        return manager;
    }

    /** Returns whether the manager's transactions are on the data source. It begins one to find out. */
    public boolean isManagerOnDataSource() {
        return executeDecorated(this::isTransactionOpen);
    }

    /** Returns whether the transaction that this thread is running was begun by the application's manager. */
    public boolean isInApplicationManager() {
        return !(active.orElse(this).dataSource instanceof IsolatedDataSource);
    }

    /** Returns whether this thread is in a transaction on the data source. */
    public boolean isTransactionOpen() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.hasResource(dataSource);
    }

    /** The template for the transaction that this thread is running. */
    public JdbcTemplate jdbc() {
        return active.orElse(this).jdbc;
    }

    /** The connection of the transaction that this thread is running. */
    public Connection connection() {
        return DataSourceUtils.getConnection(active.orElse(this).dataSource);
    }

    public <T> T execute(Supplier<T> work) {
        return executePipelined(() -> {
            sessionSetup.run();
            return work.get();
        });
    }

    public void run(Runnable work) {
        execute(() -> {
            work.run();
            return true;
        });
    }

    /** As {@link #execute}, for a hot path whose first statement carries the session setup to save a round trip. */
    public <T> T executePipelined(Supplier<T> work) {
        Duration timeout = networkTimeout.get();
        return ScopedValue.where(active, this)
                .where(IsolatedDataSource.NETWORK_TIMEOUT, timeout)
                .call(() -> executeDecorated(() -> {
                    if (!(dataSource instanceof IsolatedDataSource)) {
                        TransactionSynchronizationManager.registerSynchronization(
                                NetworkTimeoutScope.set(connection(), timeout));
                    }
                    return executeEvictingIfReadOnly(work);
                }));
    }

    /** After a failover, a pool keeps its connections to the read-only server, which pass its validation. */
    private <T> T executeEvictingIfReadOnly(Supplier<T> work) {
        Connection connection = connection();
        try {
            return work.get();
        } catch (RuntimeException e) {
            if (SqlExceptions.isReadOnly(e)) {
                TransactionSynchronizationManager.registerSynchronization(new ConnectionEviction(connection));
            }
            throw e;
        }
    }

    private <T> T executeDecorated(Supplier<T> work) {
        if (decorator == null) {
            return executeInTransaction(work);
        }
        List<T> result = new ArrayList<>(1);
        decorator.decorate(() -> result.add(executeInTransaction(work))).run();
        return result.getFirst();
    }

    /** Not a TransactionTemplate, which logs the unredacted exception at ERROR whenever a broken connection cannot roll back. */
    private <T> T executeInTransaction(Supplier<T> work) {
        TransactionStatus transaction = manager.getTransaction(REQUIRES_NEW);
        T result;
        try {
            result = work.get();
        } catch (Throwable failure) {
            try {
                manager.rollback(transaction);
            } catch (RuntimeException rollbackFailure) {
                failure.addSuppressed(rollbackFailure);
            }
            throw failure;
        }
        manager.commit(transaction);
        return result;
    }
}
