package io.outbox.testservers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import kafka.tools.StorageTool;
import org.apache.commons.io.file.PathUtils;
import org.apache.kafka.common.Uuid;

/** The state that a broker keeps across restarts: its ports, its settings, its formatted directory and its proxy. */
final class BrokerEnvironment implements AutoCloseable {
    private final Path directory = Unchecked.get(() -> Files.createTempDirectory("outbox-kafka"));
    private final int port = Loopback.allocatePort();
    private final TcpProxy proxy;
    private final Properties settings = new Properties();

    /** The settings that all brokers of a cluster share. Broker 0 is the only controller. */
    record Cluster(String id, int brokerCount, int controllerPort, String clientProtocol) {
        static Cluster of(int brokerCount, String clientProtocol) {
            return new Cluster(Uuid.randomUuid().toString(), brokerCount, Loopback.allocatePort(), clientProtocol);
        }
    }

    BrokerEnvironment(Cluster cluster, int id, Map<String, String> overrides) {
        int proxiedPort = Loopback.allocatePort();
        proxy = TcpProxy.to(proxiedPort);
        String internal = formatListener("INTERNAL", Loopback.allocatePort());
        String direct = formatListener("CLIENT", port) + "," + internal + ",";
        String controller = id == 0 ? "," + formatListener("CONTROLLER", cluster.controllerPort()) : "";
        settings.putAll(Map.of(
                "node.id",
                String.valueOf(id),
                "process.roles",
                id == 0 ? "broker,controller" : "broker",
                "log.dirs",
                directory.resolve("data").toString(),
                "controller.quorum.voters",
                "0@" + Loopback.HOST + ":" + cluster.controllerPort(),
                "controller.listener.names",
                "CONTROLLER",
                "inter.broker.listener.name",
                "INTERNAL",
                "listeners",
                direct + formatListener("PROXIED", proxiedPort) + controller,
                "advertised.listeners",
                direct + formatListener("PROXIED", proxy.port()),
                "listener.security.protocol.map",
                "CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT,CLIENT:%1$s,PROXIED:%1$s"
                        .formatted(cluster.clientProtocol())));
        settings.putAll(Map.of(
                "auto.create.topics.enable", "false",
                "offsets.topic.replication.factor", "1",
                "offsets.topic.num.partitions", "1",
                "transaction.state.log.replication.factor", "1",
                "transaction.state.log.min.isr", "1",
                "transaction.state.log.num.partitions", "1",
                "group.initial.rebalance.delay.ms", "0",
                // The default takes 128 MB of the tests' heap.
                "log.cleaner.dedupe.buffer.size", "2097152",
                // A single broker cannot transfer partition leadership.
                "controlled.shutdown.enable", String.valueOf(cluster.brokerCount() > 1),
                // Start-up and shutdown each take several heartbeats.
                "broker.heartbeat.interval.ms", "250"));
        settings.putAll(overrides);
        Unchecked.run(() -> formatStorage(cluster.id()));
    }

    Properties settings() {
        return settings;
    }

    Path settingsFile() {
        return directory.resolve("server.properties");
    }

    Path logFile() {
        return directory.resolve("server.log");
    }

    int port() {
        return port;
    }

    TcpProxy proxy() {
        return proxy;
    }

    @Override
    public void close() {
        proxy.close();
        if (Files.exists(directory)) {
            Unchecked.run(() -> PathUtils.deleteDirectory(directory));
        }
    }

    private void formatStorage(String clusterId) throws IOException {
        try (OutputStream out = Files.newOutputStream(settingsFile())) {
            settings.store(out, null);
        }
        String[] arguments = {"format", "--cluster-id=" + clusterId, "--config=" + settingsFile()};
        if (StorageTool.execute(arguments, new PrintStream(OutputStream.nullOutputStream(), false, UTF_8)) != 0) {
            throw new IOException("Could not format " + directory);
        }
    }

    private static String formatListener(String name, int port) {
        return name + "://" + Loopback.HOST + ":" + port;
    }
}
