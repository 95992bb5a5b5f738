package io.outbox.testservers;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;

/** An embedded PostgreSQL with durable commits by default. It can be stopped, crashed, restarted and replicated. */
public final class PostgresServer implements DatabaseServer {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private final Path directory = Unchecked.get(() -> Files.createTempDirectory("outbox-postgres"));
    private final int port = Loopback.allocatePort();
    private final Map<String, String> settings = new HashMap<>(Map.of("fsync", "on", "synchronous_commit", "on"));
    private final Database adminDatabase =
            new Database("jdbc:postgresql://%s:%d/postgres".formatted(Loopback.HOST, port), "postgres", "postgres");
    private @Nullable EmbeddedPostgres running;

    private PostgresServer(Map<String, String> overrides) {
        settings.putAll(overrides);
        settings.put("listen_addresses", Loopback.HOST);
        settings.put("unix_socket_directories", "");
    }

    public static PostgresServer start() {
        return start(Map.of());
    }

    /** The settings are named as in {@code postgresql.conf}. */
    public static PostgresServer start(Map<String, String> settings) {
        var server = new PostgresServer(settings);
        ShutdownHook.register(server);
        server.restart();
        return server;
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public Database newDatabase() {
        return adminDatabase.withName(adminDatabase.createDatabase());
    }

    /** The copy of {@code database} on this server, which is a standby of its server or was one. */
    public Database getReplica(Database database) {
        return database.withPort(port);
    }

    /**
     * Starts a hot standby from an online base backup of this server, and returns when it streams.
     *
     * @param synchronous whether commits on this server wait until the standby has flushed them. They then block while
     *     the standby is stopped, promoted or closed, until another standby is started
     */
    public PostgresServer startStandby(boolean synchronous) {
        var standby = new PostgresServer(settings);
        ShutdownHook.register(standby);
        String name = "standby_" + standby.port;
        // Retains the WAL that the standby needs between the backup and its first connection.
        setParameter("wal_keep_size", "1GB");
        Unchecked.run(() -> {
            BaseBackup.copy(adminDatabase, directory, standby.directory);
            Files.createFile(standby.directory.resolve("standby.signal"));
            Files.writeString(
                    standby.directory.resolve("postgresql.auto.conf"),
                    "primary_conninfo = 'host=%s port=%d user=postgres application_name=%s'%n"
                            .formatted(Loopback.HOST, port, name));
        });
        standby.restart();
        setParameter("synchronous_standby_names", synchronous ? name : "");
        waitUntilTrue(name + " to stream", """
                SELECT count(*) = 1 FROM pg_stat_replication
                WHERE application_name = '%s' AND state = 'streaming' AND sync_state = '%s'
                """.formatted(name, synchronous ? "sync" : "async"));
        return standby;
    }

    /** Waits until this standby has replayed all WAL that {@code primary} has flushed so far. */
    public void awaitReplay(PostgresServer primary) {
        String lsn = primary.createJdbcTemplate().queryForObject("SELECT pg_current_wal_flush_lsn()", String.class);
        waitUntilTrue("the replay of LSN " + lsn, "SELECT pg_last_wal_replay_lsn() >= '" + lsn + "'");
    }

    /** Promotes this standby, and returns when it accepts writes. Its sessions stay open, and the old primary is not stopped. */
    public void promote() {
        adminDatabase.execute("SELECT pg_promote(wait => false)");
        waitUntilTrue("the promotion", "SELECT NOT pg_is_in_recovery()");
    }

    @Override
    public synchronized void stop() {
        if (running != null) {
            Unchecked.run(running::close);
            running = null;
            awaitExit();
        }
    }

    /** Needs a POSIX shell. */
    @Override
    public synchronized void crash() {
        if (running != null) {
            Unchecked.run(() -> {
                long pid = Long.parseLong(Files.readAllLines(getPidFile()).getFirst());
                new ProcessBuilder("sh", "-c", "kill -QUIT " + pid).start().waitFor();
            });
            awaitExit();
            // Only frees the library's lock on the directory; it logs that it found no server to stop.
            stop();
        }
    }

    @Override
    public synchronized void restart() {
        stop();
        var builder = EmbeddedPostgres.builder()
                .setDataDirectory(directory)
                .setCleanDataDirectory(false)
                .setRegisterShutdownHook(false)
                .setPGStartupWait(TIMEOUT)
                .setPort(port);
        settings.forEach(builder::setServerConfig);
        running = Unchecked.get(builder::start);
    }

    @Override
    public synchronized void close() {
        stop();
        if (Files.exists(directory)) {
            Unchecked.run(() -> PathUtils.deleteDirectory(directory));
        }
        ShutdownHook.unregister(this);
    }

    private void setParameter(String name, String value) {
        adminDatabase.execute("ALTER SYSTEM SET %s = '%s'".formatted(name, value));
        adminDatabase.execute("SELECT pg_reload_conf()");
    }

    private void waitUntilTrue(String description, String query) {
        Polling.waitUntil(
                description,
                TIMEOUT,
                () -> Boolean.TRUE.equals(createJdbcTemplate().queryForObject(query, Boolean.class)));
    }

    private JdbcTemplate createJdbcTemplate() {
        return new JdbcTemplate(adminDatabase.dataSource());
    }

    private void awaitExit() {
        Polling.waitUntil("PostgreSQL to exit", TIMEOUT, () -> Files.notExists(getPidFile()));
    }

    private Path getPidFile() {
        return directory.resolve("postmaster.pid");
    }
}
