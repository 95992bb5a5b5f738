package io.outbox.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

class KafkaServerTest {
    @Test
    void brokersListenOnLoopbackAndKeepTheirDataAcrossARestart() throws Exception {
        try (var kafka = KafkaCluster.start(2, Map.of())) {
            assertThat(kafka.getEnvironment(0)
                            .settings()
                            .getProperty("listeners")
                            .split(",", -1))
                    .allMatch(it -> it.contains("://127.0.0.1:"));
            kafka.createTopic("orders", 2);
            send(Map.of("bootstrap.servers", kafka.bootstrapServers()), 0);
            send(Map.of("bootstrap.servers", kafka.bootstrapServers()), 1);

            kafka.stopBroker(1);
            kafka.startBroker(1);

            assertThat(kafka.readAll("orders")).hasSize(2);
        }
    }

    @Test
    void applicationUserOfSecuredClusterHasNoPrivileges() throws Exception {
        try (var kafka = KafkaCluster.startSecured()) {
            kafka.createTopic("orders", 1);
            send(kafka.clientSettings(KafkaCluster.ADMIN_USER, KafkaCluster.ADMIN_PASSWORD), 0);

            assertThatThrownBy(() -> send(kafka.clientSettings(KafkaCluster.APP_USER, KafkaCluster.APP_PASSWORD), 0))
                    .hasCauseInstanceOf(TopicAuthorizationException.class);
            assertThat(kafka.readAll("orders")).hasSize(1);
        }
    }

    @Test
    void restartedProcessKeepsRecordsAndAdvertisesProxyPort() throws Exception {
        try (var kafka = KafkaProcess.start();
                var proxied = Admin.create(Map.of("bootstrap.servers", kafka.proxiedBootstrapServers()))) {
            kafka.createTopic("orders", 1);
            send(Map.of("bootstrap.servers", kafka.proxiedBootstrapServers()), 0);

            kafka.restart();

            assertThat(kafka.readAll("orders")).hasSize(1);
            assertThat(proxied.describeCluster().nodes().get())
                    .singleElement()
                    .matches(node -> node.port() == kafka.proxy(0).port());
        }
    }

    private static void send(Map<String, Object> settings, int partition) throws Exception {
        var plain = new HashMap<>(settings);
        plain.put("enable.idempotence", false);
        try (var producer = new KafkaProducer<>(plain, new StringSerializer(), new StringSerializer())) {
            producer.send(new ProducerRecord<>("orders", partition, "key", "value"))
                    .get();
        }
    }
}
