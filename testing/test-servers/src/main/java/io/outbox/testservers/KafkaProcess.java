package io.outbox.testservers;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One broker in a JVM of its own, so that it can be killed, and its CPU time is measured separately. */
public final class KafkaProcess extends KafkaServer {
    private @Nullable Process process;

    private KafkaProcess(BrokerEnvironment environment) {
        super(List.of(environment));
    }

    public static KafkaProcess start() {
        return start(Map.of());
    }

    public static KafkaProcess start(Map<String, String> brokerSettings) {
        // A restarted broker may not register until the killed one's session has expired.
        var settings = new HashMap<>(Map.of("broker.session.timeout.ms", "3000"));
        settings.putAll(brokerSettings);
        var kafka = new KafkaProcess(new BrokerEnvironment(BrokerEnvironment.Cluster.of(1, "PLAINTEXT"), 0, settings));
        ShutdownHook.register(kafka);
        kafka.restart();
        return kafka;
    }

    /** {@code SIGKILL}; returns when the process has exited. */
    public synchronized void kill() {
        if (process != null) {
            Unchecked.run(process.destroyForcibly()::waitFor);
            process = null;
        }
    }

    /** Starts on the same ports and data, after a {@link #kill()} if the broker is running, and waits until it serves. */
    public synchronized void restart() {
        kill();
        Path log = getEnvironment(0).logFile();
        var builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx1g",
                        "-XX:+UseSerialGC",
                        "--enable-native-access=ALL-UNNAMED",
                        "-Dlogback.configurationFile=io/outbox/testservers/broker-logback.xml",
                        "-cp",
                        System.getProperty("java.class.path"),
                        BrokerMain.class.getName(),
                        getEnvironment(0).settingsFile().toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        Process started = Unchecked.get(builder::start);
        process = started;
        Polling.waitUntil(
                "Kafka to start",
                TIMEOUT.multipliedBy(2),
                () -> !started.isAlive() || Files.readString(log).contains(BrokerMain.READY));
        if (!started.isAlive()) {
            throw new IllegalStateException("Kafka did not start:\n" + Unchecked.get(() -> Files.readString(log)));
        }
    }

    @Override
    void stopBrokers() {
        kill();
    }
}
