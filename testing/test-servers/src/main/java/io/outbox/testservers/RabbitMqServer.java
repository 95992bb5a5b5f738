package io.outbox.testservers;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/** A node of conda-forge's RabbitMQ with its own epmd. AMQP, epmd and Erlang distribution listen on loopback only. */
public final class RabbitMqServer implements AutoCloseable {
    /** For {@code @EnabledIf}. */
    public static final String IS_INSTALLED = "io.outbox.testservers.RabbitMqServer#isInstalled";

    public static final int MAX_MESSAGE_BYTES = 200_000;

    /** On {@code amq.topic}, this user may publish only routing keys that start with {@code allowed}. */
    public static final String RESTRICTED_USER = "restricted";

    public static final String USER = "outbox";
    public static final String PASSWORD = "test-password";

    private static final Path HOME = Path.of(System.getProperty("outbox.test.rabbitmq-home", "/opt/outbox-rabbitmq"));
    private static final Path SCRIPTS = HOME.resolve("lib/rabbitmq/sbin");
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private static @Nullable RabbitMqServer shared;

    private final Path directory = Unchecked.get(() -> Files.createTempDirectory("outbox-rabbitmq"));
    private final int port = Loopback.allocatePort();
    private final int epmdPort = Loopback.allocatePort();
    private final int distributionPort = Loopback.allocatePort();
    private final int cliDistributionPort = Loopback.allocatePort();
    private final Process epmd;
    private @Nullable Process node;

    private RabbitMqServer() throws IOException {
        Files.writeString(directory.resolve("enabled_plugins"), "[].");
        Files.writeString(directory.resolve("definitions.json"), """
                {"vhosts": [{"name": "/"}],
                 "users": [{"name": "%1$s", "password": "%3$s", "tags": []}, {"name": "%2$s", "password": "%3$s", "tags": []}],
                 "permissions": [
                   {"user": "%1$s", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"},
                   {"user": "%2$s", "vhost": "/", "configure": "^$", "write": "^amq.topic$", "read": "^$"}],
                 "topic_permissions": [{"user": "%2$s", "vhost": "/", "exchange": "amq.topic", "write": "^allowed", "read": "^$"}]}
                """.formatted(USER, RESTRICTED_USER, PASSWORD));
        Files.writeString(directory.resolve("rabbitmq.conf"), """
                listeners.tcp.1 = %1$s:%2$d
                distribution.listener.interface = %1$s
                max_message_size = %3$d
                definitions.import_backend = local_filesystem
                definitions.local.path = %4$s
                log.console = true
                log.file = false
                """.formatted(
                        Loopback.HOST, port, MAX_MESSAGE_BYTES, directory.resolve("definitions.json")));
        epmd = startProcess(
                "epmd.log", HOME.resolve("bin/epmd"), "-address", Loopback.HOST, "-port", String.valueOf(epmdPort));
    }

    /** Prints a notice if the server is missing, since Maven does not show why a test is skipped. */
    public static boolean isInstalled() {
        boolean installed = Files.isExecutable(SCRIPTS.resolve("rabbitmq-server"));
        if (!installed) {
            System.err.println("Skipping RabbitMQ tests: rabbitmq-server is not installed in " + HOME
                    + ". Run .ci/install, or set -Doutbox.test.rabbitmq-home.");
        }
        return installed;
    }

    /** One node for the whole JVM. A test that changes its state must restore it. */
    public static synchronized RabbitMqServer shared() {
        if (shared == null) {
            RabbitMqServer server = Unchecked.get(RabbitMqServer::new);
            ShutdownHook.register(server);
            server.startNode();
            shared = server;
        }
        return shared;
    }

    public int port() {
        return port;
    }

    public ConnectionFactory createConnectionFactory() {
        var factory = new ConnectionFactory();
        factory.setHost(Loopback.HOST);
        factory.setPort(port);
        factory.setUsername(USER);
        factory.setPassword(PASSWORD);
        factory.setAutomaticRecoveryEnabled(false);
        return factory;
    }

    /** Declares a durable queue with a unique name, and returns the name. */
    public String createQueue(Map<String, Object> arguments) {
        String queue = "queue-" + UUID.randomUUID();
        runWithChannel(channel -> channel.queueDeclare(queue, true, false, false, arguments));
        return queue;
    }

    /** Removes and returns every message of {@code queue}. */
    public List<GetResponse> drainQueue(String queue) {
        List<GetResponse> messages = new ArrayList<>();
        runWithChannel(channel -> {
            for (var message = channel.basicGet(queue, true);
                    message != null;
                    message = channel.basicGet(queue, true)) {
                messages.add(message);
            }
        });
        return messages;
    }

    public void runWithChannel(ChannelCallback callback) {
        Unchecked.run(() -> {
            try (Connection connection = createConnectionFactory().newConnection()) {
                callback.run(connection.createChannel());
            }
        });
    }

    /** Raises or clears the memory alarm. */
    public void setMemoryAlarm(boolean raised) {
        Unchecked.run(() -> {
            Process command = startProcess(
                    "ctl.log", SCRIPTS.resolve("rabbitmqctl"), "set_vm_memory_high_watermark", raised ? "0" : "0.6");
            if (command.waitFor() != 0) {
                throw new IllegalStateException(
                        "rabbitmqctl failed:\n" + Files.readString(directory.resolve("ctl.log")));
            }
        });
    }

    /** Starts the node on its previous port and data, and waits until it accepts connections. */
    public synchronized void startNode() {
        Process started = Unchecked.get(() -> startProcess("server.log", SCRIPTS.resolve("rabbitmq-server")));
        node = started;
        Polling.waitUntil("RabbitMQ to start", TIMEOUT, () -> !started.isAlive() || acceptsConnections());
        if (!started.isAlive()) {
            throw new IllegalStateException("RabbitMQ did not start:\n"
                    + Unchecked.get(() -> Files.readString(directory.resolve("server.log"))));
        }
    }

    /** Sends {@code SIGKILL}, and waits for the exit. */
    public synchronized void killNode() {
        if (node != null) {
            node.destroyForcibly().onExit().join();
            node = null;
        }
    }

    @Override
    public synchronized void close() {
        killNode();
        epmd.destroyForcibly().onExit().join();
        Unchecked.run(() -> PathUtils.deleteDirectory(directory));
        ShutdownHook.unregister(this);
    }

    private boolean acceptsConnections() {
        try (var _ = createConnectionFactory().newConnection()) {
            return true;
        } catch (IOException | TimeoutException _) {
            return false;
        }
    }

    private Process startProcess(String logName, Path executable, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(executable.toString()));
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve(logName).toFile());
        Map<String, String> environment = builder.environment();
        environment.keySet().removeIf(name -> name.startsWith("RABBITMQ_") || name.startsWith("ERL_"));
        environment.put("PATH", HOME.resolve("bin") + File.pathSeparator + environment.getOrDefault("PATH", ""));
        environment.put("HOME", directory.toString());
        environment.put("LANG", "C.UTF-8");
        // These also apply to the short-lived Erlang nodes that the server and rabbitmqctl start.
        environment.put("ERL_EPMD_ADDRESS", Loopback.HOST);
        environment.put("ERL_EPMD_PORT", String.valueOf(epmdPort));
        environment.put(
                "ERL_AFLAGS",
                "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none");
        environment.put("RABBITMQ_NODENAME", "outbox" + port + "@localhost");
        environment.put("RABBITMQ_DIST_PORT", String.valueOf(distributionPort));
        environment.put("RABBITMQ_CTL_DIST_PORT_MIN", String.valueOf(cliDistributionPort));
        environment.put("RABBITMQ_CTL_DIST_PORT_MAX", String.valueOf(cliDistributionPort));
        environment.put(
                "RABBITMQ_CONFIG_FILE", directory.resolve("rabbitmq.conf").toString());
        environment.put(
                "RABBITMQ_ENABLED_PLUGINS_FILE",
                directory.resolve("enabled_plugins").toString());
        environment.put("RABBITMQ_MNESIA_BASE", directory.resolve("data").toString());
        environment.put("RABBITMQ_LOG_BASE", directory.resolve("log").toString());
        // Makes the script exec the Erlang VM, so that killing the process kills the node.
        environment.put("RUNNING_UNDER_SYSTEMD", "true");
        return builder.start();
    }

    /** Uses a channel as {@link #USER}. */
    public interface ChannelCallback {
        void run(Channel channel) throws IOException;
    }
}
