package io.outbox.test.shop;

import io.outbox.OutboxListener;
import io.outbox.OutboxPublisher;
import jakarta.persistence.EntityManager;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.stereotype.Service;

@Service
class Billing {
    final List<String> mailedInvoices = new CopyOnWriteArrayList<>();
    volatile boolean failing;

    private final EntityManager entityManager;
    private final OutboxPublisher outbox;

    Billing(EntityManager entityManager, OutboxPublisher outbox) {
        this.entityManager = entityManager;
        this.outbox = outbox;
    }

    @OutboxListener(topic = "purchases", group = "billing")
    void billPurchase(Purchases.Placed placed) {
        entityManager.find(Purchase.class, placed.purchaseId()).billed = true;
        outbox.publish("invoices", placed.purchaseId(), "invoice " + placed.purchaseId());
        if (failing) {
            throw new IllegalStateException("Billing failed");
        }
    }

    @OutboxListener(topic = "invoices", group = "mail")
    void mailInvoice(String invoice) {
        mailedInvoices.add(invoice);
    }
}
