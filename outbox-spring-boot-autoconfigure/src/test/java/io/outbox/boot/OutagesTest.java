package io.outbox.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.outbox.Backlog;
import io.outbox.OutboxAdmin;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.JdbcTemplate;

class OutagesTest {

    private final ch.qos.logback.classic.Logger rootLogger =
            (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    private final ListAppender<ILoggingEvent> log = new ListAppender<>();

    @BeforeEach
    void attachLogAppender() {
        log.list = new CopyOnWriteArrayList<>();
        log.start();
        rootLogger.addAppender(log);
    }

    @AfterEach
    void detachLogAppender() {
        rootLogger.detachAppender(log);
    }

    @Test
    void brokerOutageLogsOneWarningAndDeliveryResumes() {
        try (KafkaCluster kafka = KafkaCluster.start(1, Map.of())) {
            ApplicationFixture app = new ApplicationFixture(TestDatabases.newDatabase(), kafka);
            kafka.stopBroker(0);
            app.createJdbcRunner().run(context -> {
                ApplicationFixture.runInTransaction(context, outbox -> outbox.publish(app.topic, "k", "1"));
                await().atMost(ApplicationFixture.TIMEOUT)
                        .during(Duration.ofSeconds(4))
                        .untilAsserted(() -> assertThat(getWarnings())
                                .singleElement()
                                .asString()
                                .contains("No Kafka broker"));

                kafka.startBroker(0);
                assertThat(app.awaitPayloads(context)).containsExactly("1");

                kafka.stopBroker(0);
                ApplicationFixture.runInTransaction(context, outbox -> outbox.publish(app.topic, "k", "2"));
                await().atMost(ApplicationFixture.TIMEOUT)
                        .until(() -> getWarnings().stream()
                                        .filter(line -> line.contains("is unavailable; retrying"))
                                        .count()
                                == 2);
                await().atMost(ApplicationFixture.TIMEOUT)
                        .until(() -> Thread.getAllStackTraces().keySet().stream()
                                .noneMatch(thread -> thread.getName().contains("| outbox-")));
                int warningCount = getWarnings().size();
                await().during(Duration.ofSeconds(3)).until(() -> getWarnings().size() == warningCount);

                kafka.startBroker(0);
                assertThat(app.awaitPayloads(context)).containsExactly("1", "2");
                assertThat(context.getBean(JdbcTemplate.class).queryForList("SELECT * FROM io_outbox.outbox_held_key"))
                        .isEmpty();
            });
        }
    }

    @Test
    void authenticationFailureIsOutageUntilCredentialsAreValid() {
        try (KafkaCluster kafka = KafkaCluster.startSecured()) {
            ApplicationFixture app = new ApplicationFixture(TestDatabases.newDatabase(), kafka);
            RotatingPassword.currentPassword = "expired";
            app.createJdbcRunner()
                    .withPropertyValues(
                            "spring.kafka.security.protocol=SASL_PLAINTEXT",
                            "spring.kafka.properties.sasl.mechanism=PLAIN",
                            "spring.kafka.properties.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required;",
                            "outbox.kafka.sasl.client.callback.handler.class=" + RotatingPassword.class.getName())
                    .run(context -> {
                        ApplicationFixture.runInTransaction(context, outbox -> outbox.publish(app.topic, "k", "1"));
                        await().atMost(ApplicationFixture.TIMEOUT)
                                .during(Duration.ofSeconds(4))
                                .until(() -> getWarnings().stream()
                                        .anyMatch(line -> line.contains("is unavailable; retrying")));
                        assertThat(getWarnings())
                                .filteredOn(line -> line.contains("is unavailable; retrying"))
                                .singleElement()
                                .asString()
                                .contains("Authentication failed");
                        assertThat(getWarnings()).hasSizeLessThan(20);
                        assertThat(ApplicationFixture.getBrokerBacklog(context).queued())
                                .isOne();

                        RotatingPassword.currentPassword = KafkaCluster.ADMIN_PASSWORD;
                        assertThat(app.awaitPayloads(context)).containsExactly("1");
                    });
        }
    }

    @Test
    void shutdownAbortsSendToUnresponsiveBroker() {
        try (KafkaCluster kafka = KafkaCluster.start(1, Map.of())) {
            ApplicationFixture app = new ApplicationFixture(TestDatabases.newDatabase(), kafka);
            app.createJdbcRunner()
                    .withPropertyValues(
                            "spring.kafka.bootstrap-servers=" + kafka.proxiedBootstrapServers(),
                            "outbox.kafka.interceptor.classes=" + RecordingInterceptor.class.getName(),
                            "outbox.relay.takeover-time=1h")
                    .run(context -> {
                        ApplicationFixture.runInTransaction(context, outbox -> outbox.publish(app.topic, "k", "1"));
                        assertThat(app.awaitPayloads(context)).hasSize(1);
                        kafka.proxy(0).stall();
                        ApplicationFixture.runInTransaction(context, outbox -> outbox.publish(app.topic, "k", "2"));

                        await().atMost(ApplicationFixture.TIMEOUT)
                                .until(() -> RecordingInterceptor.sentPayloads.contains("2"));

                        CompletableFuture.runAsync(context::close).get(20, TimeUnit.SECONDS);

                        assertThat(Thread.getAllStackTraces().keySet())
                                .noneMatch(thread -> thread.getName().startsWith("outbox-"));
                    });
            app.createJdbcRunner()
                    .run(context -> assertThat(app.awaitPayloads(context)).containsExactly("1", "2"));
        }
    }

    @Test
    void rejectedEventBecomesDeadAndRetryPreservesKeyOrder() {
        ApplicationFixture app = new ApplicationFixture();
        app.createJdbcRunner()
                .withPropertyValues(
                        "outbox.retry.max-attempts=2",
                        "outbox.retry.initial-delay=10ms",
                        "outbox.kafka.max.request.size=3000000")
                .run(context -> {
                    String largePayload = "x".repeat(2_000_000);
                    ApplicationFixture.runInTransaction(context, outbox -> {
                        Stream.of("before", largePayload, "behind")
                                .forEach(payload -> outbox.publish(app.topic, "k", payload));
                        IntStream.range(0, 100).forEach(key -> outbox.publish(app.topic, "key" + key, "other"));
                    });
                    await().atMost(ApplicationFixture.TIMEOUT)
                            .untilAsserted(() -> assertThat(ApplicationFixture.getBrokerBacklog(context))
                                    .extracting(Backlog::queued, Backlog::held, Backlog::dead)
                                    .containsExactly(0L, 1L, 1L));
                    OutboxAdmin admin = context.getBean(OutboxAdmin.class);
                    assertThat(admin.dead(OutboxAdmin.BROKER, null, 1)
                                    .events()
                                    .getFirst()
                                    .error())
                            .contains("RecordTooLarge");

                    app.kafka
                            .admin()
                            .incrementalAlterConfigs(Map.of(
                                    new ConfigResource(ConfigResource.Type.TOPIC, app.topic),
                                    List.of(new AlterConfigOp(
                                            new ConfigEntry("max.message.bytes", "3000000"),
                                            AlterConfigOp.OpType.SET))))
                            .all()
                            .get();
                    await().atMost(ApplicationFixture.TIMEOUT)
                            .until(() -> admin.retryDead(OutboxAdmin.BROKER) == 0
                                    && ApplicationFixture.getBrokerBacklog(context)
                                                    .held()
                                            == 0);

                    assertThat(app.awaitPayloads(context).stream().distinct().map(String::length))
                            .filteredOn(length -> length != "other".length())
                            .containsExactly(6, 2_000_000, 6);
                });
    }

    /**
     * Returns the warnings of the relay and its Kafka clients. The broker and the test's clients also log in this JVM.
     */
    private List<String> getWarnings() {
        return log.list.stream()
                .filter(line -> line.getLevel().isGreaterOrEqual(Level.WARN)
                        && line.getThreadName().contains("outbox-"))
                .map(ILoggingEvent::getFormattedMessage)
                .toList();
    }

    /** Records each payload that the relay passes to its producer. */
    public static final class RecordingInterceptor implements ProducerInterceptor<byte[], byte[]> {

        static final List<String> sentPayloads = new CopyOnWriteArrayList<>();

        @Override
        public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
            sentPayloads.add(new String(record.value(), UTF_8));
            return record;
        }

        @Override
        public void configure(Map<String, ?> configuration) {}

        @Override
        public void close() {}
    }
}
