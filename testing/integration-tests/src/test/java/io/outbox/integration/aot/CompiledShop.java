package io.outbox.integration.aot;

import io.outbox.OutboxListener;
import io.outbox.PublishToOutbox;
import io.outbox.ReceivedEvent;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.aot.AotDetector;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Publishes one event to itself, and ends. */
@SpringBootApplication(proxyBeanMethods = false)
public class CompiledShop {
    private static final CompletableFuture<TicketEvent> received = new CompletableFuture<>();

    public static void main(String[] arguments) throws Exception {
        try (var context = SpringApplication.run(CompiledShop.class, "--spring.main.web-application-type=none")) {
            context.getBean(Desk.class).open("printer");
            System.out.println("received " + received.get(1, TimeUnit.MINUTES) + " with AOT "
                    + AotDetector.useGeneratedArtifacts());
        }
    }

    @PublishToOutbox(topic = "tickets", key = "title")
    public sealed interface TicketEvent {}

    public record Ticket(String title) implements TicketEvent {}

    /** No listener declares it, so only the annotation gives it hints. */
    @PublishToOutbox(topic = "audit")
    public record Audited(String title) {}

    @Component
    public static class Desk {
        private final ApplicationEventPublisher events;

        public Desk(ApplicationEventPublisher events) {
            this.events = events;
        }

        @Transactional
        public void open(String title) {
            events.publishEvent(new Ticket(title));
        }

        @OutboxListener(topic = "tickets", group = "desk")
        public void onTicket(ReceivedEvent<TicketEvent> event) {
            received.complete(event.payload());
        }
    }
}
