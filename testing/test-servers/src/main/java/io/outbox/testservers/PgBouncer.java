package io.outbox.testservers;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** An installed PgBouncer in transaction mode, which assigns its four server connections round-robin. */
public final class PgBouncer implements AutoCloseable {
    private final int port = Loopback.allocatePort();
    private final Path settings;
    private final Process process;

    private PgBouncer(Path executable, PostgresServer server) throws IOException {
        settings = Files.createTempFile("outbox-pgbouncer", ".ini");
        Files.writeString(settings, """
                [databases]
                * = host=%1$s port=%2$d user=postgres
                [pgbouncer]
                listen_addr = %1$s
                listen_port = %3$d
                unix_socket_dir =
                auth_type = any
                pool_mode = transaction
                default_pool_size = 4
                server_round_robin = 1
                ignore_startup_parameters = extra_float_digits
                """.formatted(Loopback.HOST, server.port(), port));
        List<String> command = new ArrayList<>(List.of(executable.toString(), settings.toString()));
        if (System.getProperty("user.name").equals("root")) {
            // It refuses to run as root.
            command.add(1, "--user=nobody");
        }
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    public static boolean isInstalled() {
        return Executables.find("pgbouncer").isPresent();
    }

    public static PgBouncer start(PostgresServer server) {
        PgBouncer bouncer = Unchecked.get(() -> new PgBouncer(Executables.require("pgbouncer"), server));
        ShutdownHook.register(bouncer);
        Polling.waitUntil("PgBouncer to start", Duration.ofSeconds(30), bouncer::isListening);
        return bouncer;
    }

    /** Without named prepared statements, which PgBouncer before 1.21 does not support. */
    public Database route(Database database) {
        return database.withPort(port).with("prepareThreshold=0");
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        Unchecked.get(() -> Files.deleteIfExists(settings));
        ShutdownHook.unregister(this);
    }

    private boolean isListening() {
        try (var _ = new Socket(Loopback.ADDRESS, port)) {
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
