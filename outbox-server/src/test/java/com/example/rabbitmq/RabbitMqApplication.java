package com.example.rabbitmq;

import io.outbox.OutboxEvent;
import io.outbox.OutboxPublisher;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.amqp.support.converter.JacksonJsonMessageConverter;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.transaction.support.TransactionTemplate;

/** Publishes one event to the topic in the property {@code queue}, and prints what its listener receives. */
@EnableAutoConfiguration
public class RabbitMqApplication {

    private final CompletableFuture<String> received = new CompletableFuture<>();

    public record OrderPlaced(long cents) {}

    public static void main(String[] arguments) throws Exception {
        try (var context = SpringApplication.run(RabbitMqApplication.class, arguments)) {
            OutboxEvent event = OutboxEvent.to(context.getEnvironment().getRequiredProperty("queue"))
                    .key("42")
                    .type("order.placed")
                    .header("tenant", "acme")
                    .payload(new OrderPlaced(1999));
            String id = context.getBean(TransactionTemplate.class)
                    .execute(_ -> context.getBean(OutboxPublisher.class)
                            .publish(event)
                            .toString());
            String message = context.getBean(RabbitMqApplication.class).received.get(60, TimeUnit.SECONDS);
            System.out.println("received " + message.replace(id, "<id>"));
        }
    }

    @Bean
    static JacksonJsonMessageConverter messageConverter() {
        return new JacksonJsonMessageConverter();
    }

    @RabbitListener(queues = "${queue}")
    void onOrderPlaced(
            OrderPlaced event,
            @Header(AmqpHeaders.MESSAGE_ID) String id,
            @Header(AmqpHeaders.TYPE) String type,
            @Header(AmqpHeaders.CONTENT_TYPE) String contentType,
            @Header("outbox-key") String key,
            @Header("tenant") String tenant) {
        received.complete(String.join(" ", event.toString(), id, type, contentType, key, tenant));
    }
}
