package io.outbox.benchmarks.outbox;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "orders")
class PlacedOrder {
    @Id
    long id;

    String customer;

    PlacedOrder() {
        this(0, "");
    }

    PlacedOrder(long id, String customer) {
        this.id = id;
        this.customer = customer;
    }
}
