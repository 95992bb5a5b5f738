package io.outbox.benchmarks.harness;

import io.outbox.testservers.DatabaseServer;
import io.outbox.testservers.KafkaProcess;
import io.outbox.testservers.PostgresServer;
import io.outbox.testservers.Product;
import io.outbox.testservers.TcpProxy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The one PostgreSQL and the one Kafka that all systems share, each in its own process. */
final class SharedServers implements AutoCloseable {
    final PostgresServer postgres = PostgresServer.start(Map.of(
            "wal_level",
            "logical",
            "shared_buffers",
            "2GB",
            // Large enough that no checkpoint starts inside a round.
            "max_wal_size",
            "16GB",
            // Old segments are reused, so no system pays for creating more of them than another.
            "min_wal_size",
            "4GB",
            "checkpoint_timeout",
            "30min",
            "max_connections",
            "300",
            "shared_preload_libraries",
            "pg_stat_statements"));
    final TcpProxy postgresProxy = TcpProxy.to(postgres.port());
    // Small segments that are deleted at once, so that checked records free their disk space.
    final KafkaProcess kafka = KafkaProcess.start(Map.of(
            "log.segment.bytes", "134217728",
            "log.segment.delete.delay.ms", "0",
            "log.initial.task.delay.ms", "0",
            "log.retention.check.interval.ms", "5000"));

    private @Nullable DatabaseServer mysql;

    /** Started when it is first needed, since it must be installed. Its defaults are durable, and have the binary log on. */
    DatabaseServer getMySql() {
        if (mysql == null) {
            mysql = Product.MYSQL.start(Map.of("innodb_buffer_pool_size", "2G", "innodb_redo_log_capacity", "2G"));
        }
        return mysql;
    }

    /** Affects only the systems that connect through the proxies. */
    void setLatency(Duration oneWayLatency) {
        postgresProxy.setLatency(oneWayLatency);
        kafka.proxy(0).setLatency(oneWayLatency);
    }

    /** Writes out the operating system's dirty pages, which would otherwise compete with the next round's commits. */
    void flushDisk() {
        try {
            new ProcessBuilder("sync").start().onExit().join();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        kafka.close();
        postgresProxy.close();
        postgres.close();
        if (mysql != null) {
            mysql.close();
        }
    }
}
