package io.outbox.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.testservers.Database;
import io.outbox.testservers.DatabaseServer;
import io.outbox.testservers.Product;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.jdbc.core.JdbcTemplate;

/** A new database with the application's tables, and the instances of both builds that run on it. */
final class UpgradeFixture implements AutoCloseable {
    enum Migration {
        AT_START_UP,
        /** The database's command-line client runs the scripts, and {@code outbox.schema.migrate} is false. */
        PLAIN_SQL
    }

    private static final Map<Product, DatabaseServer> SERVERS = new EnumMap<>(Product.class);

    final Database database;
    final JdbcTemplate jdbc;
    final boolean postgreSql;

    private final DatabaseServer server;
    private final Migration migration;
    private final List<Message> delivered = Collections.synchronizedList(new ArrayList<>());
    private final List<Instance> instances = new CopyOnWriteArrayList<>();

    UpgradeFixture(Product product, Migration migration) {
        this.migration = migration;
        postgreSql = product == Product.POSTGRESQL;
        server = SERVERS.computeIfAbsent(
                product,
                _ -> product.start(
                        postgreSql
                                // The rows that parallel workers read are missing from the statistics of a transaction.
                                ? Map.of("fsync", "off", "max_parallel_workers", "0")
                                : Map.of(
                                        "innodb_flush_log_at_trx_commit", "0",
                                        "innodb_flush_method", "nosync",
                                        "sync_binlog", "0")));
        database = server.newDatabase();
        jdbc = new JdbcTemplate(database.dataSource());
        jdbc.execute("CREATE TABLE received (id serial PRIMARY KEY, event_key text, payload text)");
        for (String table : List.of("triggered", "polled_by_id", "polled_by_hash")) {
            jdbc.execute("CREATE TABLE " + table + " (id bigint PRIMARY KEY, revision bigint NOT NULL)");
        }
        if (migration == Migration.PLAIN_SQL) {
            runClient(String.join("\n", readScripts(Build.RELEASE)));
        }
    }

    /** Each of {@code settings} is {@code name=value}. */
    Instance startRelease(String... settings) {
        return startInstance(Build.RELEASE, settings);
    }

    /** Migrates the schema, and starts an instance of the current build. */
    Instance upgrade(String... settings) {
        if (migration == Migration.PLAIN_SQL) {
            runClient(readUpgradeScript());
        }
        return startInstance(Build.CURRENT, settings);
    }

    /** The scripts of the current build that the release lacks. Fails if a released script has changed. */
    String readUpgradeScript() {
        List<String> released = readScripts(Build.RELEASE);
        List<String> current = readScripts(Build.CURRENT);
        assertThat(current).hasSizeGreaterThan(released.size()).startsWith(released.toArray(String[]::new));
        return String.join("\n", current.subList(released.size(), current.size()));
    }

    /** Runs {@code script} with psql, in one transaction, or with the MariaDB client. Returns the last line of output. */
    String runClient(String script) {
        String port = String.valueOf(server.port());
        List<String> command = postgreSql
                ? List.of(
                        "psql",
                        "-XqAt1",
                        "-v",
                        "ON_ERROR_STOP=1",
                        "-f",
                        "-",
                        "-h",
                        "127.0.0.1",
                        "-p",
                        port,
                        "-U",
                        database.user(),
                        database.name())
                : List.of(
                        "mariadb",
                        "--no-defaults",
                        "-BN",
                        "-h",
                        "127.0.0.1",
                        "-P",
                        port,
                        "-u",
                        database.user(),
                        database.name());
        try {
            Path input = Files.writeString(Files.createTempFile("outbox-upgrade", ".sql"), script);
            try {
                Process process = new ProcessBuilder(command)
                        .redirectInput(input.toFile())
                        .redirectErrorStream(true)
                        .start();
                String output = new String(process.getInputStream().readAllBytes(), UTF_8);
                assertThat(process.onExit().join().exitValue()).as(output).isZero();
                return output.strip().lines().reduce("", (_, last) -> last);
            } finally {
                Files.delete(input);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The statement that publishes through the SQL routine. Its parameters are the key and the payload. */
    String getPublishSql() {
        return postgreSql
                ? "SELECT io_outbox.outbox_publish('" + Instance.TOPIC + "', ?::text, ?::text)"
                : "CALL outbox_publish('" + Instance.TOPIC + "', ?, ?, NULL, NULL, @id)";
    }

    /** What the sinks of all instances have received on {@code topic}, in order. */
    List<Message> getDelivered(String topic) {
        return List.copyOf(delivered).stream()
                .filter(it -> it.topic().equals(topic))
                .toList();
    }

    /** What the listeners of all instances have committed, in order. */
    List<Message> getReceived() {
        return jdbc.query(
                "SELECT event_key, payload FROM received ORDER BY id",
                (row, _) -> Message.of(Instance.TOPIC, row.getString(1), row.getString(2)));
    }

    String qualify(String table) {
        return (postgreSql ? "public" : database.name()) + "." + table;
    }

    @Override
    public void close() {
        instances.forEach(Instance::close);
    }

    private Instance startInstance(Build build, String... settings) {
        Map<String, String> properties = new HashMap<>(Map.of(
                "spring.application.name", "shop",
                "spring.main.banner-mode", "off",
                "spring.autoconfigure.exclude", "io.outbox.test.OutboxTestAutoConfiguration",
                "spring.datasource.url", database.url(),
                "spring.datasource.username", database.user(),
                "spring.datasource.password", database.password(),
                "outbox.schema.migrate", String.valueOf(migration == Migration.AT_START_UP),
                "outbox.retry.initial-delay", "100ms",
                "outbox.retry.max-delay", "1s"));
        Stream.of(settings).map(it -> it.split("=", 2)).forEach(it -> properties.put(it[0], it[1]));
        Instance instance = build.startInstance(properties, delivered);
        instances.add(instance);
        return instance;
    }

    /** The queue's scripts in order of version, then those of capture, which depend on them. */
    private List<String> readScripts(Build build) {
        try {
            List<String> scripts = new ArrayList<>();
            for (String module : List.of("jdbc", "capture")) {
                Resource[] resources = new PathMatchingResourcePatternResolver(build.classLoader())
                        .getResources("classpath*:io/outbox/%s/**/%s/V*__*.sql"
                                .formatted(module, postgreSql ? "postgresql" : "mysql"));
                for (Resource resource : Stream.of(resources)
                        .sorted(Comparator.comparing(Resource::getFilename))
                        .toList()) {
                    scripts.add(resource.getContentAsString(UTF_8));
                }
            }
            return scripts;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
