package io.outbox.test.shop;

import io.outbox.OutboxEvent;
import io.outbox.OutboxPublisher;
import io.outbox.PublishToOutbox;
import jakarta.persistence.EntityManager;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Purchases {
    private final EntityManager entityManager;
    private final OutboxPublisher outbox;
    private final ApplicationEventPublisher events;

    Purchases(EntityManager entityManager, OutboxPublisher outbox, ApplicationEventPublisher events) {
        this.events = events;
        this.entityManager = entityManager;
        this.outbox = outbox;
    }

    @Transactional
    public void placePurchase(String id) {
        entityManager.persist(new Purchase(id));
        outbox.publish(OutboxEvent.to("purchases")
                .key(id)
                .type("Placed")
                .header("tenant", "acme")
                .payload(new Placed(id)));
        if (id.startsWith("declined")) {
            throw new IllegalStateException("The payment was declined");
        }
    }

    @Transactional
    public void refundPurchase(String id) {
        events.publishEvent(new Refunded(id));
    }

    @PublishToOutbox(topic = "refunds", key = "purchaseId")
    record Refunded(String purchaseId) {}

    record Placed(String purchaseId) {}
}
