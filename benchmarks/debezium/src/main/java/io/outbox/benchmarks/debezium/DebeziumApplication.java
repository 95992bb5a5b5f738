package io.outbox.benchmarks.debezium;

import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.OrderService;
import io.outbox.benchmarks.node.Relay;
import io.outbox.benchmarks.node.SpringOrderService;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

@SpringBootApplication
class DebeziumApplication {
    static final String INSERT = "INSERT INTO outbox (id, aggregatetype, aggregateid, payload) VALUES (?, ?, ?, ?)";

    @Bean
    OrderService orderService(TransactionTemplate transactions, JdbcTemplate jdbc) {
        return new SpringOrderService(
                transactions,
                jdbc,
                events -> jdbc.batchUpdate(
                        INSERT,
                        events.stream()
                                .map(it ->
                                        new Object[] {Event.generateId().toString(), it.topic(), it.key(), it.payload()
                                        })
                                .toList()));
    }

    @Bean
    Relay relay(JdbcTemplate jdbc, Environment environment) {
        return new DebeziumRelay(jdbc, environment);
    }
}
