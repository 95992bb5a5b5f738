package com.example.shop;

import io.outbox.OutboxListener;
import io.outbox.OutboxPublisher;
import io.outbox.PublishToOutbox;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** Rolls one order back and commits another, which a listener forwards to Kafka. It runs until it is stopped. */
@SpringBootApplication
public class Shop {

    public static void main(String[] arguments) {
        SpringApplication.run(Shop.class, arguments);
    }

    @Bean
    ApplicationRunner placeOrders(ApplicationEventPublisher events, TransactionTemplate transactions) {
        return _ -> {
            transactions.executeWithoutResult(transaction -> {
                events.publishEvent(new OrderPlaced("rolled back"));
                transaction.setRollbackOnly();
            });
            transactions.executeWithoutResult(_ -> events.publishEvent(new OrderPlaced("tea")));
        };
    }

    @PublishToOutbox(topic = "orders", key = "product")
    record OrderPlaced(String product) {}

    @Component
    record Shipping(OutboxPublisher outbox, @Value("${topic}") String topic) {

        @OutboxListener(topic = "orders", group = "shipping")
        void onOrderPlaced(OrderPlaced event) {
            outbox.publish(topic, event.product(), event);
        }
    }
}
