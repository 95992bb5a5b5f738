package io.outbox.integration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.outbox.Listener;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.Outbox;
import io.outbox.kafka.KafkaSink;
import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class WithoutBootTest {
    @Test
    void publishesRelaysAndListensWithoutSpringBoot(@TempDir Path directory) throws Exception {
        KafkaCluster kafka = KafkaCluster.shared();
        kafka.createTopic("plain", 1);
        Database database = TestDatabases.newDatabase();
        String checkout = Path.of("").toAbsolutePath().getParent().getParent().toString();
        List<String> classPath = JvmProcess.CLASS_PATH.stream()
                .filter(entry -> !entry.replace(checkout, "")
                        .matches(".*(spring-(boot|kafka|context|aop)|HikariCP|outbox-test).*"))
                .toList();

        try (JvmProcess program = JvmProcess.start(
                directory,
                classPath,
                List.of(),
                Program.class,
                database.url(),
                database.user(),
                database.password(),
                kafka.bootstrapServers())) {
            assertThat(program.awaitSuccess()).contains("received committed").doesNotContain("received rolled back");
        }
        assertThat(kafka.readAll("plain"))
                .map(record -> new String(record.value(), UTF_8))
                .containsExactly("committed");
    }

    static class Program {
        static void main(String[] arguments) throws Exception {
            DataSource dataSource = new DriverManagerDataSource(arguments[0], arguments[1], arguments[2]);
            try (KafkaSink sink = KafkaSink.create(Map.of("bootstrap.servers", arguments[3]));
                    Outbox outbox = Outbox.builder(dataSource).sink(sink).build();
                    Connection connection = dataSource.getConnection()) {
                outbox.listen(
                        Listener.of("plain", "log", String.class, text -> System.out.println("received " + text)));
                outbox.startRelay();
                connection.setAutoCommit(false);
                outbox.publisher().publish(connection, OutboxEvent.to("plain").payload("rolled back"));
                connection.rollback();
                outbox.publisher().publish(connection, OutboxEvent.to("plain").payload("committed"));
                connection.commit();
                await().forever()
                        .until(() -> outbox.admin().backlog().stream().allMatch(backlog -> backlog.queued() == 0));
            }
        }
    }
}
