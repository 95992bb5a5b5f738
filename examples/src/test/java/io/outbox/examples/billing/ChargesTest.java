package io.outbox.examples.billing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongConsumer;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.listener.RecordInterceptor;

class ChargesTest {
    private static final int CRASH_EXIT_CODE = 9;

    /** Runs the billing service, and halts the JVM after the transaction of the third order has committed. */
    static final class CrashingApplication {
        static void main(String[] arguments) {
            startApplication(arguments, offset -> {
                if (offset == 2) {
                    Runtime.getRuntime().halt(CRASH_EXIT_CODE);
                }
            });
        }
    }

    @Test
    void crashBeforeOffsetCommitChargesEachOrderOnce(@TempDir Path logDirectory) throws Exception {
        KafkaCluster kafka = KafkaCluster.shared();
        Database database = TestDatabases.newDatabase();
        kafka.createTopic("orders", 1);
        sendOrders(kafka, 5);
        List<String> settings = List.of(
                "--spring.datasource.url=" + database.url(),
                "--spring.datasource.username=" + database.user(),
                "--spring.datasource.password=" + database.password(),
                "--spring.kafka.bootstrap-servers=" + kafka.bootstrapServers(),
                // With static membership, the new consumer joins without waiting for the session timeout.
                "--spring.kafka.consumer.properties.group.instance.id=only");

        runUntilKilled(settings, logDirectory.resolve("crash.log"));
        assertThat(readCharges(database)).containsExactly(0, 1, 2);

        List<Long> received = new CopyOnWriteArrayList<>();
        try (var _ = startApplication(settings.toArray(String[]::new), received::add)) {
            await().atMost(Duration.ofMinutes(2)).until(() -> received.contains(4L));
        }
        assertThat(received).as("Kafka redelivered the order").contains(2L);
        assertThat(readCharges(database)).containsExactly(0, 1, 2, 3, 4);
    }

    private static ConfigurableApplicationContext startApplication(String[] settings, LongConsumer afterCommit) {
        RecordInterceptor<Object, Object> interceptor = new RecordInterceptor<>() {
            @Override
            public ConsumerRecord<Object, Object> intercept(
                    ConsumerRecord<Object, Object> record, Consumer<Object, Object> consumer) {
                return record;
            }

            @Override
            public void success(ConsumerRecord<Object, Object> record, Consumer<Object, Object> consumer) {
                afterCommit.accept(record.offset());
            }
        };
        return new SpringApplicationBuilder(BillingApplication.class)
                .properties("spring.config.name=billing")
                .initializers((GenericApplicationContext context) ->
                        context.registerBean(RecordInterceptor.class, () -> interceptor))
                .run(settings);
    }

    private static void runUntilKilled(List<String> settings, Path log) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                CrashingApplication.class.getName()));
        command.addAll(settings);
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(process.waitFor(Duration.ofMinutes(2))).isTrue();
            assertThat(process.exitValue()).as(Files.readString(log)).isEqualTo(CRASH_EXIT_CODE);
        } finally {
            process.destroyForcibly();
        }
    }

    private static void sendOrders(KafkaCluster kafka, int count) {
        Map<String, Object> settings = Map.of("bootstrap.servers", kafka.bootstrapServers());
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (int cents = 0; cents < count; cents++) {
                var record = new ProducerRecord<>("orders", "ada", "{\"customer\": \"ada\", \"cents\": " + cents + "}");
                record.headers().add("id", UUID.randomUUID().toString().getBytes(UTF_8));
                var _ = producer.send(record);
            }
        }
    }

    private static List<Integer> readCharges(Database database) {
        return new JdbcTemplate(database.dataSource())
                .queryForList("SELECT cents FROM charge ORDER BY cents", Integer.class);
    }
}
