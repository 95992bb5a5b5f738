package io.outbox.testdebezium;

import io.outbox.testservers.Database;
import io.outbox.testservers.DatabaseServer;
import io.outbox.testservers.TestDatabases;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One run of a real connector. It keeps the records as the connector emitted them, so that {@link #messages} can put them
 * through any number of transforms and converters.
 */
public final class Debezium implements AutoCloseable {
    private static final Path CLASS_PATH = Path.of("../testing/test-debezium/target/classpath.txt");
    private static final ClassLoader LOADER = createIsolatedLoader();
    private static final AtomicInteger RUN_COUNT = new AtomicInteger();
    private static final Map<String, String> LOGICAL_DECODING =
            Map.of("wal_level", "logical", "fsync", "off", "max_replication_slots", "50");
    private static final Map<String, String> BINARY_LOG = Map.of(
            "log_bin",
            "binlog",
            "binlog_format",
            "ROW",
            "server_id",
            "1",
            "sync_binlog",
            "0",
            "innodb_flush_log_at_trx_commit",
            "0",
            "character_set_server",
            "utf8mb4",
            "default_time_zone",
            "+00:00");
    private static @Nullable DatabaseServer server;

    private final Engine engine;

    private Debezium(Engine engine) {
        this.engine = engine;
    }

    /** A fresh database of the kind that the tests run on, on a server whose log Debezium can read. */
    public static synchronized Database newDatabase() {
        if (server == null) {
            server = TestDatabases.product().start(TestDatabases.isPostgreSql() ? LOGICAL_DECODING : BINARY_LOG);
        }
        return server.newDatabase();
    }

    /**
     * Starts the connector for the database's kind, and returns when it streams.
     *
     * @param settings at least {@code topic.prefix}; by default, there is no snapshot of the data
     */
    public static Debezium start(Database database, Map<String, String> settings) {
        URI uri = URI.create(database.url().substring("jdbc:".length()));
        int runNumber = RUN_COUNT.incrementAndGet();
        String name = uri.getPath().substring(1);
        Map<String, String> connectorSettings = new HashMap<>(Map.of(
                "name",
                "run" + runNumber,
                "database.hostname",
                uri.getHost(),
                "database.port",
                String.valueOf(uri.getPort()),
                "database.user",
                database.user(),
                "database.password",
                database.password(),
                "snapshot.mode",
                "no_data",
                "poll.interval.ms",
                "20",
                "offset.storage",
                "org.apache.kafka.connect.storage.MemoryOffsetBackingStore"));
        if (uri.getScheme().equals("postgresql")) {
            connectorSettings.putAll(Map.of(
                    "connector.class",
                    "io.debezium.connector.postgresql.PostgresConnector",
                    "database.dbname",
                    name,
                    "plugin.name",
                    "pgoutput",
                    "slot.name",
                    "run" + runNumber));
        } else {
            connectorSettings.putAll(Map.of(
                    "connector.class",
                            uri.getScheme().equals("mysql")
                                    ? "io.debezium.connector.mysql.MySqlConnector"
                                    : "io.debezium.connector.mariadb.MariaDbConnector",
                    "database.include.list", name,
                    "database.server.id", String.valueOf(5000 + runNumber),
                    "include.schema.changes", "false",
                    "snapshot.locking.mode", "none",
                    "schema.history.internal.store.only.captured.databases.ddl", "true",
                    "schema.history.internal", "io.debezium.relational.history.MemorySchemaHistory"));
        }
        connectorSettings.putAll(settings);
        return callIsolated(() -> {
            Engine engine = LOADER.loadClass(Engine.class.getPackageName() + ".isolated.EmbeddedEngine")
                    .asSubclass(Engine.class)
                    .getConstructor()
                    .newInstance();
            engine.start(connectorSettings);
            return new Debezium(engine);
        });
    }

    /** Waits until the connector has emitted {@code count} records in total, including tombstones. */
    public void awaitRecords(int count) {
        callIsolated(() -> {
            engine.awaitRecords(count);
            return true;
        });
    }

    /**
     * The records so far, without those that a transform drops.
     *
     * @param settings {@code key.converter} and {@code value.converter}, and optionally {@code header.converter} and {@code
     *     transforms}, with their options, named as in a connector configuration
     */
    public List<Message> messages(Map<String, String> settings) {
        return callIsolated(() -> engine.messages(settings));
    }

    @Override
    public void close() {
        callIsolated(() -> {
            engine.stop();
            return true;
        });
    }

    private static <T> T callIsolated(Callable<T> action) {
        Thread thread = Thread.currentThread();
        ClassLoader previous = thread.getContextClassLoader();
        thread.setContextClassLoader(LOADER);
        try {
            return action.call();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        } finally {
            thread.setContextClassLoader(previous);
        }
    }

    private static ClassLoader createIsolatedLoader() {
        ClassLoader shared = new ClassLoader(ClassLoader.getPlatformClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                return name.matches("io\\.outbox\\.testdebezium\\.[^.]+")
                        ? Engine.class.getClassLoader().loadClass(name)
                        : super.findClass(name);
            }
        };
        try {
            List<URL> urls = new ArrayList<>();
            urls.add(Engine.class.getProtectionDomain().getCodeSource().getLocation());
            for (String jar : Files.readString(CLASS_PATH).strip().split(File.pathSeparator, -1)) {
                urls.add(Path.of(jar).toUri().toURL());
            }
            return new URLClassLoader("debezium", urls.toArray(URL[]::new), shared);
        } catch (IOException e) {
            throw new IllegalStateException("Build the module test-debezium first, for example with -am.", e);
        }
    }
}
