package io.outbox.examples.billing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Inbox;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import tools.jackson.databind.json.JsonMapper;

@Service
class Charges {
    private final JdbcClient jdbc;
    private final Inbox inbox;
    private final JsonMapper jsonMapper;

    record Order(String customer, int cents) {}

    Charges(JdbcClient jdbc, Inbox inbox, JsonMapper jsonMapper) {
        this.jdbc = jdbc;
        this.inbox = inbox;
        this.jsonMapper = jsonMapper;
    }

    /** Kafka redelivers a record after a crash before the offset commit. The inbox discards the duplicate. */
    @KafkaListener(topics = "orders", groupId = "billing")
    @Transactional
    void onOrder(String payload, @Header("id") byte[] id) {
        inbox.once("billing", new String(id, UTF_8), () -> insertCharge(jsonMapper.readValue(payload, Order.class)));
    }

    private void insertCharge(Order order) {
        jdbc.sql("INSERT INTO charge (customer, cents) VALUES (?, ?)")
                .params(order.customer(), order.cents())
                .update();
    }
}
