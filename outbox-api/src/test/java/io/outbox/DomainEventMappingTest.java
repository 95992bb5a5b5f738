package io.outbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class DomainEventMappingTest {

    @Test
    void readsKeyFromRecordComponentGetterOrInheritedField() {
        Placed placed = new Placed(42L);

        assertThat(OutboxEvent.of(placed))
                .extracting(event -> event.topic(), event -> event.key(), event -> event.payload())
                .containsExactly("orders", "42", placed);
        assertThat(OutboxEvent.of(new WithGetter()).key()).isEqualTo("from getter");
        assertThat(OutboxEvent.of(new WithInheritedField()).key()).isEqualTo("from field");
    }

    @Test
    void nearestAnnotationApplies() {
        assertThat(OutboxEvent.of(new Overriding(1)).topic()).isEqualTo("audit");
        assertThat(OutboxEvent.of(new Overriding(1)).key()).isNull();
    }

    @Test
    void unknownKeyPropertyErrorListsFields() {
        assertThatThrownBy(() -> OutboxEvent.of(new Misspelt(1)))
                .hasMessageContainingAll("Misspelt", "key=\"orderId\"", "[orderID]");
    }

    @Test
    void rejectsKeyThatWouldLoseOrdering() {
        assertThatThrownBy(() -> OutboxEvent.of(new Placed(null))).hasMessageContainingAll("orderId", "is null");
        assertThatThrownBy(() -> OutboxEvent.of(new Placed(new byte[1]))).hasMessageContainingAll("byte[]", "toString");
    }

    @Test
    void rejectsMissingOrAmbiguousAnnotation() {
        assertThatThrownBy(() -> OutboxEvent.of("text")).hasMessageContaining("annotation is missing");
        assertThatThrownBy(() -> OutboxEvent.of(new Ambiguous())).hasMessageContainingAll("orders", "audit");
    }

    @PublishToOutbox(topic = "orders", key = "orderId")
    interface OrderEvent {}

    @PublishToOutbox(topic = "audit")
    interface AuditEvent {}

    private record Placed(Object orderId) implements OrderEvent {}

    record Misspelt(int orderID) implements OrderEvent {}

    record Ambiguous() implements OrderEvent, AuditEvent {}

    @PublishToOutbox(topic = "audit")
    record Overriding(int orderId) implements OrderEvent {}

    static class WithGetter implements OrderEvent {
        String getOrderId() {
            return "from getter";
        }
    }

    static class WithField implements OrderEvent {
        final String orderId = "from field";
    }

    static class WithInheritedField extends WithField {}
}
