package io.outbox.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.outbox.OutboxPublisher;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.boot.kafka.autoconfigure.DefaultKafkaConsumerFactoryCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.support.mapping.DefaultJacksonJavaTypeMapper;
import org.springframework.kafka.support.mapping.JacksonJavaTypeMapper;
import org.springframework.kafka.support.serializer.JacksonJsonDeserializer;
import org.springframework.transaction.support.TransactionTemplate;

/** Runs the consumer configuration of docs/listeners.md. */
class SpringKafkaConsumerTest {

    @Test
    void jsonDeserializerReadsTypeHeader() {
        KafkaCluster.shared().createTopic("typed-orders", 1);
        try (var context = TestApplication.start(
                OrderConsumer.class,
                TestApplication.getDataSourceSettings(TestDatabases.newDatabase()),
                "spring.kafka.bootstrap-servers=" + KafkaCluster.shared().bootstrapServers(),
                "spring.kafka.consumer.auto-offset-reset=earliest")) {
            context.getBean(TransactionTemplate.class)
                    .executeWithoutResult(_ -> context.getBean(OutboxPublisher.class)
                            .publish("typed-orders", "42", new OrderPlaced("42")));

            await().atMost(Duration.ofSeconds(60))
                    .untilAsserted(() -> assertThat(context.getBean(OrderConsumer.class).received)
                            .containsExactly(new OrderPlaced("42")));
        }
    }

    record OrderPlaced(String orderId) {}

    static class OrderConsumer {
        final List<OrderPlaced> received = new CopyOnWriteArrayList<>();

        @Bean
        @SuppressWarnings("unchecked")
        static DefaultKafkaConsumerFactoryCustomizer orderDeserializer() {
            var types = new DefaultJacksonJavaTypeMapper();
            types.setTypePrecedence(JacksonJavaTypeMapper.TypePrecedence.TYPE_ID);
            types.setClassIdFieldName("type");
            types.setIdClassMapping(Map.of("OrderPlaced", OrderPlaced.class));
            var deserializer = new JacksonJsonDeserializer<>();
            deserializer.setTypeMapper(types);
            return factory -> ((DefaultKafkaConsumerFactory<?, Object>) factory).setValueDeserializer(deserializer);
        }

        @KafkaListener(topics = "typed-orders", groupId = "typed-orders")
        void onOrderPlaced(OrderPlaced event) {
            received.add(event);
        }
    }
}
