package io.outbox.manual;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxEvent;
import io.outbox.OutboxPublisher;
import java.sql.Connection;
import javax.sql.DataSource;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import tools.jackson.databind.json.JsonMapper;

/** The fields and methods that the manual's examples may use without declaring them. */
class ExampleContext {
    OutboxPublisher outbox;
    ApplicationEventPublisher events;
    OutboxAdmin admin;
    OutboxEvent event;
    DataSource dataSource;
    Connection connection;
    JdbcTemplate jdbc;
    JdbcTransactionManager transactionManager;
    JsonMapper mapper;
    Orders orders;
    Order order;
    MeterRegistry meterRegistry;
    ObservationRegistry observationRegistry;
    byte[] bytes;
    int poolSize;

    void charge(Object what) {}

    void updateOrder(Connection connection) {}

    void run(OutboxPublisher publisher) {}

    record Order(String id, long cents) {}

    record OrderPlaced(String orderId, long cents) {}

    interface Orders {
        void save(Order order);

        void place(Order order);
    }
}
