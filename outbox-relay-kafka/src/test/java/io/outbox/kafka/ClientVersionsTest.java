package io.outbox.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.OutboxException;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import io.outbox.testservers.KafkaCluster;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the compiled sink on older versions of kafka-clients, which the build copies to {@code target}. */
class ClientVersionsTest {

    private final KafkaCluster kafka = KafkaCluster.shared();

    /** The versions in Spring Boot 4.0.0 and 4.1.0. The other tests use the version in the latest Spring Boot. */
    @ParameterizedTest
    @ValueSource(strings = {"4.1.1", "4.2.1"})
    void sinkWorksWithClientOfEverySpringBoot4Release(String version) throws Exception {
        String topic = TestRecords.createTopic(kafka, 1, Map.of("cleanup.policy", "compact"));
        List<OutboxRecord> records = List.of(
                TestRecords.of(topic, "k", "1"),
                TestRecords.of(topic, null, "invalid"),
                TestRecords.of("missing-topic", "k", "1"));

        runWithSink(version, sink -> {
            sink.probe(Duration.ofSeconds(60));
            assertThat(sink.deliver(records, Duration.ofSeconds(60)))
                    .hasExactlyElementsOfTypes(Outcome.Delivered.class, Outcome.Refused.class, Outcome.Blocked.class);
        });

        assertThat(TestRecords.getPayloads(kafka.readAll(topic), "k")).containsOnly("1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"3.9.1", "4.0.0"})
    void olderClientIsRejectedWithBothVersionsInTheMessage(String version) {
        assertThatThrownBy(() -> runWithSink(version, OutboxSink::sizeLimit))
                .rootCause()
                .isInstanceOf(OutboxException.class)
                .hasMessage("Outbox requires kafka-clients 4.1 or later, but the class path has " + version + ".");
    }

    private void runWithSink(String version, ThrowingConsumer<OutboxSink> action) throws Exception {
        URL[] classPath = {
            Path.of("target/kafka-clients/kafka-clients-" + version + ".jar")
                    .toUri()
                    .toURL(),
            KafkaSink.class.getProtectionDomain().getCodeSource().getLocation()
        };
        ClassLoader original = Thread.currentThread().getContextClassLoader();
        try (var loader = new URLClassLoader(classPath, new KafkaHidingClassLoader())) {
            Thread.currentThread().setContextClassLoader(loader);
            try (var sink = (OutboxSink) loader.loadClass(KafkaSink.class.getName())
                    .getMethod("create", Map.class)
                    .invoke(null, Map.of("bootstrap.servers", kafka.bootstrapServers()))) {
                action.accept(sink);
            }
        } finally {
            Thread.currentThread().setContextClassLoader(original);
        }
    }

    /** Exposes the test class path without Kafka and the sink, and without its resources. */
    private static final class KafkaHidingClassLoader extends ClassLoader {

        KafkaHidingClassLoader() {
            super(getPlatformClassLoader());
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (name.startsWith("org.apache.kafka.") || name.startsWith("io.outbox.kafka.")) {
                throw new ClassNotFoundException(name);
            }
            return ClientVersionsTest.class.getClassLoader().loadClass(name);
        }
    }
}
