package io.outbox.integration;

import static io.outbox.integration.TestApplication.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.outbox.OutboxEvent;
import io.outbox.jdbc.Outbox;
import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class VirtualThreadsTest {
    @Test
    void relayOnlyProcessOutlivesMainThreadAndExitsOnSigterm(@TempDir Path directory) throws Exception {
        KafkaCluster kafka = KafkaCluster.shared();
        kafka.createTopic("virtual", 1);
        Database database = TestDatabases.newDatabase();
        List<String> settings = TestApplication.getDataSourceSettings(database);
        settings.add("spring.threads.virtual.enabled=true");
        settings.add("spring.kafka.bootstrap-servers=" + kafka.bootstrapServers());

        try (JvmProcess relay = JvmProcess.start(directory, JvmProcess.CLASS_PATH, settings, RelayOnly.class)) {
            await().atMost(TIMEOUT)
                    .until(() -> relay.readOutput().contains("main has ended")
                            || !relay.process().isAlive());
            DataSource data = new DriverManagerDataSource(database.url(), database.user(), database.password());
            try (Outbox writer = Outbox.builder(data).build();
                    Connection connection = data.getConnection()) {
                connection.setAutoCommit(false);
                writer.publisher().publish(connection, OutboxEvent.to("virtual").payload("late"));
                connection.commit();
            }

            await().atMost(TIMEOUT)
                    .failFast(() -> !relay.process().isAlive())
                    .untilAsserted(() -> assertThat(kafka.readAll("virtual")).hasSize(1));
            assertThat(relay.readOutput()).contains("kept alive by outbox-");
            relay.process().destroy();
            assertThat(relay.process().waitFor(TIMEOUT)).isTrue();
        }
    }

    static class RelayOnly {
        static void main() {
            SpringApplication.run(TestApplication.class, "--spring.main.web-application-type=none");
            Thread main = Thread.currentThread();
            Thread.ofVirtual().start(() -> {
                await().until(() -> !main.isAlive());
                Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> !thread.isDaemon())
                        .forEach(thread -> System.out.println("kept alive by " + thread.getName()));
                System.out.println("main has ended");
            });
        }
    }
}
