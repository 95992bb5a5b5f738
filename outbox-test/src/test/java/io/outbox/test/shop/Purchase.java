package io.outbox.test.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityListeners;
import jakarta.persistence.Id;

@Entity
@EntityListeners(Audit.class)
class Purchase {
    @Id
    String id;

    boolean billed;

    Purchase() {}

    Purchase(String id) {
        this.id = id;
    }
}
