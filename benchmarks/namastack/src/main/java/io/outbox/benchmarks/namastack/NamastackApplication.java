package io.outbox.benchmarks.namastack;

import io.namastack.outbox.Outbox;
import io.namastack.outbox.OutboxProcessingScheduler;
import io.outbox.benchmarks.node.OrderService;
import io.outbox.benchmarks.node.Relay;
import io.outbox.benchmarks.node.SpringOrderService;
import java.time.Instant;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

@SpringBootApplication
class NamastackApplication {
    @Bean
    OrderService orderService(TransactionTemplate transactions, JdbcTemplate jdbc, Outbox outbox) {
        return new SpringOrderService(
                transactions, jdbc, events -> events.forEach(event -> outbox.schedule(event, event.key())));
    }

    @Bean
    Relay relay(OutboxProcessingScheduler scheduler) {
        return new Relay() {
            @Override
            public Instant startRelay() {
                Instant start = Instant.now();
                scheduler.start();
                return start;
            }

            @Override
            public void stopRelay() {
                scheduler.stop();
            }
        };
    }
}
