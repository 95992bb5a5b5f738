package io.outbox.benchmarks.handwritten;

import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.OrderService;
import io.outbox.benchmarks.node.Relay;
import io.outbox.benchmarks.node.SpringOrderService;
import java.time.Instant;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

@SpringBootApplication
class HandWrittenApplication {
    @Bean
    @Profile("!none")
    OrderService orderService(TransactionTemplate transactions, JdbcTemplate jdbc) {
        return new SpringOrderService(
                transactions,
                jdbc,
                events -> jdbc.batchUpdate(
                        "INSERT INTO outbox (id, topic, key, payload) VALUES (?, ?, ?, ?)",
                        events.stream()
                                .map(it -> new Object[] {Event.generateId(), it.topic(), it.key(), it.payload()})
                                .toList()));
    }

    @Bean
    @Profile("!none")
    Relay relay(DataSource dataSource, Environment environment) {
        return new RowLockingRelay(dataSource, environment);
    }

    @Bean
    @Profile("none")
    OrderService orderServiceWithoutEvents(TransactionTemplate transactions, JdbcTemplate jdbc) {
        return new SpringOrderService(transactions, jdbc, _ -> {});
    }

    @Bean
    @Profile("none")
    Relay noRelay() {
        return new Relay() {
            @Override
            public Instant startRelay() {
                return Instant.now();
            }

            @Override
            public void stopRelay() {}
        };
    }
}
