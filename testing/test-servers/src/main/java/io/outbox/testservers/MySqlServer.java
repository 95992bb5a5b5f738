package io.outbox.testservers;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/**
 * An installed MySQL or MariaDB. It uses its vendor's JDBC driver, unless the property {@code outbox.test.driver}
 * says {@code mysql} or {@code mariadb}.
 */
final class MySqlServer implements DatabaseServer {
    private final Path executable;
    private final Path directory = Unchecked.get(() -> Files.createTempDirectory("outbox-mysql"));
    private final Path log = directory.resolve("server.log");
    private final int port = Loopback.allocatePort();
    private final List<String> options = new ArrayList<>();
    private final Database adminDatabase;
    private @Nullable Process running;

    private MySqlServer(Path executable, String driver, Map<String, String> settings) {
        this.executable = executable;
        options.addAll(List.of(
                "--bind-address=" + Loopback.HOST,
                "--port=" + port,
                "--socket=" + directory.resolve("socket"),
                "--pid-file=" + directory.resolve("pid"),
                // Servers that share this directory delete each other's temporary tables.
                "--tmpdir=" + directory,
                // A second listener, on every interface.
                "--loose-mysqlx=OFF",
                // No TLS, like the embedded PostgreSQL.
                "--loose-tls-version=",
                "--loose-auto-generate-certs=OFF"));
        settings.forEach((name, value) -> options.add("--" + name + "=" + value));
        adminDatabase = new Database(
                "jdbc:%s://%s:%d/mysql?allowPublicKeyRetrieval=true".formatted(driver, Loopback.HOST, port),
                "root",
                "");
    }

    static MySqlServer start(Product product, Map<String, String> settings) {
        var server = new MySqlServer(
                Executables.require(product == Product.MYSQL ? "mysqld" : "mariadbd"),
                System.getProperty("outbox.test.driver", product.name().toLowerCase(Locale.ROOT)),
                settings);
        ShutdownHook.register(server);
        Unchecked.run(() -> server.initializeDataDirectory(product));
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

    @Override
    public synchronized void stop() {
        if (running != null) {
            running.destroy();
            running.onExit().join();
        }
    }

    @Override
    public synchronized void crash() {
        if (running != null) {
            running.destroyForcibly().onExit().join();
        }
    }

    @Override
    public synchronized void restart() {
        stop();
        Process process = Unchecked.get(() -> launch(executable, options));
        running = process;
        Polling.waitUntil(executable + " to start", Duration.ofMinutes(2), () -> {
            if (!process.isAlive()) {
                throw createStartupException();
            }
            try (Connection _ = adminDatabase.dataSource().getConnection()) {
                return true;
            } catch (SQLException _) {
                return false;
            }
        });
    }

    @Override
    public synchronized void close() {
        crash();
        if (Files.exists(directory)) {
            Unchecked.run(() -> PathUtils.deleteDirectory(directory));
        }
        ShutdownHook.unregister(this);
    }

    private void initializeDataDirectory(Product product) throws IOException, InterruptedException {
        String tmpdir = "--tmpdir=" + directory;
        Process process = product == Product.MYSQL
                ? launch(executable, List.of("--initialize-insecure", "--innodb-flush-method=nosync", tmpdir))
                : launch(
                        Executables.require("mariadb-install-db"),
                        List.of("--auth-root-authentication-method=normal", "--skip-test-db", tmpdir));
        running = process;
        if (process.waitFor() != 0) {
            throw createStartupException();
        }
    }

    private Process launch(Path executable, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(executable.toString(), "--no-defaults", "--datadir=" + directory.resolve("data")));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--user=root");
        }
        command.addAll(arguments);
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                .start();
    }

    private IllegalStateException createStartupException() throws IOException {
        return new IllegalStateException(executable + " failed:\n" + Files.readString(log));
    }
}
