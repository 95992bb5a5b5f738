package io.outbox.testservers;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.utils.Time;
import org.jspecify.annotations.Nullable;

/** Kafka brokers inside this JVM. Broker 0 is the only controller, and topics are not created automatically. */
public final class KafkaCluster extends KafkaServer {
    public static final String ADMIN_USER = "admin";
    public static final String ADMIN_PASSWORD = "admin-password";
    public static final String APP_USER = "app";
    public static final String APP_PASSWORD = "app-password";

    private static final String LOGIN_MODULE = "org.apache.kafka.common.security.plain.PlainLoginModule required ";

    private static @Nullable KafkaCluster shared;

    private final TreeMap<Integer, KafkaRaftServer> running = new TreeMap<>();
    private final boolean secured;

    private KafkaCluster(List<BrokerEnvironment> environments, boolean secured) {
        super(environments);
        this.secured = secured;
    }

    /** One broker for the whole JVM. Give topics unique names, and do not stop or close it. */
    public static synchronized KafkaCluster shared() {
        if (shared == null) {
            shared = start(1, Map.of());
        }
        return shared;
    }

    public static KafkaCluster start(int brokers, Map<String, String> brokerSettings) {
        return start(brokers, brokerSettings, false);
    }

    /** One broker with SASL/PLAIN and ACLs. {@link #ADMIN_USER} may do anything, {@link #APP_USER} nothing yet. */
    public static KafkaCluster startSecured() {
        String users = LOGIN_MODULE
                + "user_%s=\"%s\" user_%s=\"%s\";".formatted(ADMIN_USER, ADMIN_PASSWORD, APP_USER, APP_PASSWORD);
        var settings = Map.of(
                "sasl.enabled.mechanisms",
                "PLAIN",
                "listener.name.client.plain.sasl.jaas.config",
                users,
                "listener.name.proxied.plain.sasl.jaas.config",
                users,
                "authorizer.class.name",
                "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                // The broker talks to its controller without SASL.
                "super.users",
                "User:ANONYMOUS;User:" + ADMIN_USER);
        return start(1, settings, true);
    }

    private static KafkaCluster start(int brokers, Map<String, String> settings, boolean secured) {
        var layout = BrokerEnvironment.Cluster.of(brokers, secured ? "SASL_PLAINTEXT" : "PLAINTEXT");
        var cluster = new KafkaCluster(
                IntStream.range(0, brokers)
                        .mapToObj(id -> new BrokerEnvironment(layout, id, settings))
                        .toList(),
                secured);
        ShutdownHook.register(cluster);
        IntStream.range(0, brokers).forEach(cluster::startBroker);
        return cluster;
    }

    /** The client settings that authenticate with a cluster from {@link #startSecured()}. */
    public Map<String, Object> clientSettings(String user, String password) {
        return Map.of(
                "bootstrap.servers",
                bootstrapServers(),
                "security.protocol",
                "SASL_PLAINTEXT",
                "sasl.mechanism",
                "PLAIN",
                "sasl.jaas.config",
                LOGIN_MODULE + "username=\"%s\" password=\"%s\";".formatted(user, password));
    }

    /** Starts a stopped broker on its old ports and data. */
    public synchronized void startBroker(int broker) {
        if (!running.containsKey(broker)) {
            var server = new KafkaRaftServer(
                    KafkaConfig.fromProps(getEnvironment(broker).settings(), false), Time.SYSTEM);
            running.put(broker, server);
            server.startup();
        }
    }

    public synchronized void stopBroker(int broker) {
        KafkaRaftServer server = running.remove(broker);
        if (server != null) {
            server.shutdown();
            server.awaitShutdown();
        }
    }

    @Override
    void stopBrokers() {
        // The controller goes last, because a controlled shutdown of the other brokers needs it.
        List.copyOf(running.descendingKeySet()).forEach(this::stopBroker);
    }

    @Override
    Map<String, Object> adminSettings() {
        return secured ? clientSettings(ADMIN_USER, ADMIN_PASSWORD) : super.adminSettings();
    }
}
