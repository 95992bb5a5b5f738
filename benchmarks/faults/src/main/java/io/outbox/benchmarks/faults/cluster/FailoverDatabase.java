package io.outbox.benchmarks.faults.cluster;

import static java.util.Objects.requireNonNull;

import io.outbox.testservers.Database;
import io.outbox.testservers.DatabaseServer;
import io.outbox.testservers.PostgresServer;
import io.outbox.testservers.Product;
import io.outbox.testservers.TcpProxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The run's database, which clients reach through proxies. On PostgreSQL it has a synchronous standby. */
public final class FailoverDatabase implements AutoCloseable {
    /** Commits wait for the standby, so it must reconnect promptly after a crash of the primary. */
    private static final Map<String, String> POSTGRESQL_SETTINGS = Map.of("wal_retrieve_retry_interval", "100ms");

    private final List<TcpProxy> proxies = new CopyOnWriteArrayList<>();
    private final Database database;
    private DatabaseServer primary;
    private @Nullable PostgresServer standby;

    FailoverDatabase(Product product) {
        primary = product.start(product == Product.POSTGRESQL ? POSTGRESQL_SETTINGS : Map.of());
        database = primary.newDatabase();
        if (primary instanceof PostgresServer postgres) {
            standby = postgres.startStandby(true);
        }
    }

    /** A new proxy, which follows the primary across failovers. */
    synchronized TcpProxy createProxy() {
        TcpProxy proxy = TcpProxy.to(primary.port());
        proxies.add(proxy);
        return proxy;
    }

    Database connectThrough(TcpProxy proxy) {
        return database.through(proxy);
    }

    public synchronized void crashAndRestart() {
        primary.crash();
        primary.restart();
        // Recovery makes commits visible that the standby has not acknowledged. A failover before it has them would
        // lose them.
        if (standby != null && primary instanceof PostgresServer postgres) {
            standby.awaitReplay(postgres);
        }
    }

    /** Crashes the primary, sends clients to the standby, promotes it after {@code readOnlyTime}, and starts a new standby. */
    public synchronized void failOver(Duration readOnlyTime) throws InterruptedException {
        PostgresServer promoted = requireNonNull(standby, "Only PostgreSQL has a standby");
        try (DatabaseServer crashed = primary) {
            crashed.crash();
            primary = promoted;
            proxies.forEach(proxy -> proxy.setTargetPort(promoted.port()));
            Thread.sleep(readOnlyTime);
            promoted.promote();
            standby = promoted.startStandby(true);
        }
    }

    @Override
    public synchronized void close() {
        proxies.forEach(TcpProxy::close);
        if (standby != null) {
            standby.close();
        }
        primary.close();
    }
}
