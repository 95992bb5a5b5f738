package io.outbox.benchmarks.outbox;

import io.outbox.OutboxEvent;
import io.outbox.OutboxPublisher;
import io.outbox.benchmarks.node.OrderService;
import io.outbox.benchmarks.node.SpringOrderService;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.time.Instant;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.support.TransactionTemplate;

/** The same business transaction in each way of publishing; a profile chooses. */
@Configuration(proxyBeanMethods = false)
class OrderServices {
    @Bean
    @Profile("!jpa & !jdbc & !sql & !due")
    OrderService jdbcTemplateOrderService(TransactionTemplate transactions, JdbcTemplate jdbc, OutboxPublisher outbox) {
        return new SpringOrderService(
                transactions, jdbc, events -> events.forEach(it -> outbox.publish(it.topic(), it.key(), it.payload())));
    }

    @Bean
    @Profile("jpa")
    OrderService jpaOrderService(
            TransactionTemplate transactions, EntityManagerFactory factory, OutboxPublisher outbox) {
        EntityManager entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
        return (order, events, beforeCommit) -> transactions.executeWithoutResult(_ -> {
            entities.persist(new PlacedOrder(order, events.getFirst().key()));
            events.forEach(it -> outbox.publish(it.topic(), it.key(), it.payload()));
            beforeCommit.run();
        });
    }

    @Bean
    @Profile("jdbc")
    OrderService plainJdbcOrderService(DataSource dataSource, OutboxPublisher outbox) {
        return (order, events, beforeCommit) -> {
            try (Connection connection = dataSource.getConnection();
                    PreparedStatement insert = connection.prepareStatement(OrderService.INSERT_ORDER)) {
                connection.setAutoCommit(false);
                insert.setLong(1, order);
                insert.setString(2, events.getFirst().key());
                insert.executeUpdate();
                events.forEach(it -> outbox.publish(
                        connection, OutboxEvent.to(it.topic()).key(it.key()).payload(it.payload())));
                beforeCommit.run();
                connection.commit();
            }
        };
    }

    @Bean
    @Profile("sql")
    OrderService sqlFunctionOrderService(TransactionTemplate transactions, JdbcTemplate jdbc) {
        return new SpringOrderService(
                transactions,
                jdbc,
                events -> events.forEach(it -> jdbc.queryForList(
                        "SELECT io_outbox.outbox_publish(?, ?, ?)", it.topic(), it.key(), it.payload())));
    }

    @Bean
    @Profile("due")
    OrderService delayedOrderService(TransactionTemplate transactions, JdbcTemplate jdbc, OutboxPublisher outbox) {
        return new SpringOrderService(
                transactions,
                jdbc,
                events -> events.forEach(it -> outbox.publish(OutboxEvent.to(it.topic())
                        .key(it.key())
                        .payload(it.payload())
                        .deliverAt(Instant.now()))));
    }
}
