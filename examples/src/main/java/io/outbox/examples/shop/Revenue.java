package io.outbox.examples.shop;

import io.outbox.OutboxListener;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** A listener's SQL takes effect exactly once for each event, so an increment is safe. */
@Component
class Revenue {

    private final JdbcClient jdbc;

    Revenue(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @OutboxListener(topic = Orders.TOPIC, group = "revenue")
    void onOrderPlaced(OrderPlaced event) {
        jdbc.sql("""
                INSERT INTO revenue (customer, cents) VALUES (?, ?)
                ON CONFLICT (customer) DO UPDATE SET cents = revenue.cents + excluded.cents
                """).params(event.customer(), event.cents()).update();
    }
}
