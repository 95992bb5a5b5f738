package io.outbox.test.shop;

import io.outbox.OutboxPublisher;
import jakarta.persistence.PostUpdate;
import org.springframework.beans.factory.ObjectProvider;

/** Publishes during JPA's flush. */
class Audit {
    private final ObjectProvider<OutboxPublisher> outbox;

    Audit(ObjectProvider<OutboxPublisher> outbox) {
        this.outbox = outbox;
    }

    @PostUpdate
    void publishChange(Purchase purchase) {
        outbox.getObject().publish("audit", purchase.id, "changed");
    }
}
