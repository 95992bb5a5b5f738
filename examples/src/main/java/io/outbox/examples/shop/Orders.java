package io.outbox.examples.shop;

import java.util.UUID;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Orders {
    public static final String TOPIC = "orders";

    private final JdbcClient jdbc;
    private final ApplicationEventPublisher events;
    private final Payments payments;

    Orders(JdbcClient jdbc, ApplicationEventPublisher events, Payments payments) {
        this.jdbc = jdbc;
        this.events = events;
        this.payments = payments;
    }

    /** If the payment is declined, this throws, and neither the order nor its event exists. */
    @Transactional
    public void placeOrder(String customer, int cents) {
        UUID id = UUID.randomUUID();
        int number = allocateOrderNumber(customer);
        jdbc.sql("INSERT INTO customer_order (id, customer, number, cents) VALUES (?, ?, ?, ?)")
                .params(id, customer, number, cents)
                .update();

        events.publishEvent(new OrderPlaced(id, customer, number, cents));

        payments.charge(customer, cents);
    }

    /** Locks the customer's row, which serialises that customer's transactions and so orders their events. */
    private int allocateOrderNumber(String customer) {
        return jdbc.sql("""
                        INSERT INTO customer (name, orders_placed) VALUES (?, 1)
                        ON CONFLICT (name) DO UPDATE SET orders_placed = customer.orders_placed + 1
                        RETURNING orders_placed
                        """).param(customer).query(Integer.class).single();
    }
}
