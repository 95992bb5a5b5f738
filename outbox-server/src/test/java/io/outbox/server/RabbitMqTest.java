package io.outbox.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.rabbitmq.RabbitMqApplication;
import io.outbox.testservers.RabbitMqServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.io.TempDir;

@EnabledIf(value = RabbitMqServer.IS_INSTALLED, disabledReason = "rabbitmq-server is not installed")
class RabbitMqTest {

    final RabbitMqServer rabbitMq = RabbitMqServer.shared();
    final String queue = rabbitMq.createQueue(Map.of());

    @AutoClose
    final ServerFixture fixture = new ServerFixture();

    @BeforeEach
    void configureRabbitMq() {
        fixture.settings.put("spring.rabbitmq.addresses", "127.0.0.1:" + rabbitMq.port());
        fixture.settings.put("spring.rabbitmq.username", RabbitMqServer.USER);
        fixture.settings.put("spring.rabbitmq.password", RabbitMqServer.PASSWORD);
        fixture.settings.put("outbox.name", "shop");
        fixture.settings.put("outbox.broker", "rabbitmq");
    }

    @Test
    void serverRelaysToRabbitMqAndHoldsOnlyUnroutableEvents() {
        fixture.install().publish("missing-queue", "1", "unroutable");
        String id = fixture.publish(queue, "1", "routable");

        try (var _ = fixture.startServer()) {
            ServerFixture.awaitCondition().untilAsserted(() -> {
                assertThat(fixture.getBacklog("broker").queued()).isZero();
                assertThat(fixture.getBacklog("broker").held()).isOne();
            });
        }

        assertThat(rabbitMq.drainQueue(queue))
                .map(message -> message.getProps().getMessageId() + " " + new String(message.getBody(), UTF_8))
                .containsOnly(id + " routable");
        assertThat(fixture.outbox
                        .admin()
                        .held("broker", null, 10)
                        .events()
                        .getFirst()
                        .attempts())
                .isZero();
    }

    @Test
    void doctorChecksConnectionQueuesAndExchange() {
        fixture.install().publish(queue, "1", "payload");
        assertThat(fixture.executeCommand("doctor").getOutput())
                .contains("RabbitMQ is reachable", "RabbitMQ has a queue for " + queue, "No problems.");
        assertThat(fixture.executeCommand("doctor", "--topic=missing-queue")
                        .assertExitCode(1)
                        .out())
                .containsPattern("problem +topics .*no queue 'missing-queue'");

        fixture.settings.put("outbox.rabbitmq.exchange", "amq.topic");
        assertThat(fixture.executeCommand("doctor").getOutput()).containsPattern("skipped +topics .*bindings");

        fixture.settings.put("outbox.rabbitmq.exchange", "missing-exchange");
        assertThat(fixture.executeCommand("doctor").assertExitCode(1).out())
                .containsPattern("problem +topics .*no exchange 'missing-exchange'");

        fixture.settings.put("spring.rabbitmq.password", "invalid-secret");
        assertThat(fixture.executeCommand("doctor").assertExitCode(1).out())
                .containsPattern("problem +broker .*RabbitMQ is unavailable")
                .contains("ACCESS_REFUSED", "spring.rabbitmq")
                .doesNotContain("invalid-secret");
    }

    @Test
    void applicationWithoutKafkaJarsDeliversToRabbitListener(@TempDir Path directory) throws Exception {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.matches(".*(outbox-relay-kafka|org.apache.kafka|springframework.*kafka).*"))
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath,
                RabbitMqApplication.class.getName(),
                "--queue=" + queue));
        fixture.settings.remove("outbox.broker");
        fixture.settings.forEach((name, value) -> command.add("--" + name + "=" + value));
        Path output = directory.resolve("output.log");

        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(process.waitFor(3, TimeUnit.MINUTES))
                    .as("the application exited")
                    .isTrue();
        } finally {
            process.destroyForcibly();
        }

        assertThat(Files.readString(output))
                .contains("received OrderPlaced[cents=1999] <id> order.placed application/json 42 acme");
    }
}
