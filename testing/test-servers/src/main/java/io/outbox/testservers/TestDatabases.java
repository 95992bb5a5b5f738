package io.outbox.testservers;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.testcontainers.postgresql.PostgreSQLContainer;

/**
 * Fresh databases on one server that the whole JVM shares. The system property {@code outbox.test.database} chooses it:
 * unset for the embedded PostgreSQL, {@code mysql} or {@code mariadb} for an installed one, {@code testcontainers}, or a
 * JDBC URL whose {@code user} may create databases. {@code h2} selects in-memory databases, and can be followed by settings
 * as in {@code h2;MODE=MySQL}.
 */
public final class TestDatabases {
    private static final String PROPERTY = "outbox.test.database";
    private static final Map<String, String> SETTINGS = Map.of(
            "fsync", "off",
            "max_prepared_transactions", "10",
            "max_connections", "300");

    private static final Map<String, String> MYSQL_SETTINGS = Map.of(
            "innodb_flush_log_at_trx_commit",
            "0",
            "innodb_doublewrite",
            "0",
            "innodb_flush_method",
            "nosync",
            "innodb_file_per_table",
            "0",
            "sync_binlog",
            "0",
            "performance_schema",
            "0",
            "max_connections",
            "500",
            // The default since MariaDB 11.6.2. MySQL ignores it.
            "loose_innodb_snapshot_isolation",
            "1",
            // An offset that differs from UTC and from every JVM default time zone.
            "default_time_zone",
            "+05:17");
    private static final String SELECTED_SERVER = System.getProperty(PROPERTY, "");

    private static @Nullable Supplier<Database> server;

    private TestDatabases() {}

    /** Starts no server. A URL is assumed to use the driver of the server's vendor. */
    public static Product product() {
        return switch (SELECTED_SERVER.replaceFirst("^(?:jdbc:)?(\\w+).*", "$1")) {
            case "h2" -> Product.H2;
            case "mysql" -> Product.MYSQL;
            case "mariadb" -> Product.MARIADB;
            default -> Product.POSTGRESQL;
        };
    }

    public static boolean isPostgreSql() {
        return product() == Product.POSTGRESQL;
    }

    public static boolean isMySqlOrMariaDb() {
        return product() == Product.MYSQL || product() == Product.MARIADB;
    }

    public static boolean isH2() {
        return product() == Product.H2;
    }

    /** Creates an in-memory database. The caller's module must have H2 on its class path. */
    public static Database newH2Database(String settings) {
        return new Database(
                "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1;DEFAULT_LOCK_TIMEOUT=30000" + settings,
                "sa",
                "");
    }

    public static synchronized Database newDatabase() {
        if (isH2()) {
            return newH2Database(SELECTED_SERVER.substring("h2".length()));
        }
        if (server == null) {
            server = switch (SELECTED_SERVER) {
                case "", "postgresql" -> PostgresServer.start(SETTINGS)::newDatabase;
                case "mysql", "mariadb" -> product().start(MYSQL_SETTINGS)::newDatabase;
                case "testcontainers" -> startContainer();
                default -> useExistingServer(SELECTED_SERVER);
            };
        }
        return server.get();
    }

    private static Supplier<Database> startContainer() {
        var command = new ArrayList<>(List.of("postgres"));
        SETTINGS.forEach((name, value) -> command.addAll(List.of("-c", name + "=" + value)));
        var container = new PostgreSQLContainer("postgres:18").withCommand(command.toArray(String[]::new));
        // Docker would publish the port on every interface.
        container.setPortBindings(
                List.of(Loopback.HOST + ":" + Loopback.allocatePort() + ":" + PostgreSQLContainer.POSTGRESQL_PORT));
        ShutdownHook.register(container);
        container.start();
        var adminDatabase = new Database(container.getJdbcUrl(), container.getUsername(), container.getPassword());
        return () -> adminDatabase.withName(adminDatabase.createDatabase());
    }

    static Supplier<Database> useExistingServer(String url) {
        if (!url.matches("jdbc:(postgresql|mysql|mariadb)://[^/]+/.*")) {
            throw new IllegalArgumentException(
                    PROPERTY
                            + " must be unset, mysql, mariadb, testcontainers, or like jdbc:postgresql://host:5432/db?user=name&password=secret");
        }

        // Credentials left in the URL would override those of a test that connects as another role.
        var adminDatabase = new Database(
                url.replaceAll("(?<=[?&])(user|password)=[^&]*&?", "").replaceFirst("[?&]$", ""),
                findUrlParameter(url, "user").orElse(System.getProperty("user.name")),
                findUrlParameter(url, "password").orElse(""));
        String force = url.startsWith("jdbc:postgresql:") ? " WITH (FORCE)" : "";
        return () -> {
            String name = adminDatabase.createDatabase();
            ShutdownHook.register(() -> adminDatabase.execute("DROP DATABASE " + name + force));
            return adminDatabase.withName(name);
        };
    }

    private static Optional<String> findUrlParameter(String url, String name) {
        return Pattern.compile("[?&]" + name + "=([^&]*)")
                .matcher(url)
                .results()
                .map(match -> URLDecoder.decode(match.group(1), StandardCharsets.UTF_8))
                .findFirst();
    }
}
