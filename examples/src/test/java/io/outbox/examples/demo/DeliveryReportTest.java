package io.outbox.examples.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.examples.shop.OrderPlaced;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class DeliveryReportTest {
    private final OrderPlaced ann1 = createOrder("ann", 1);
    private final OrderPlaced ann2 = createOrder("ann", 2);
    private final OrderPlaced bob1 = createOrder("bob", 1);

    @Test
    void acceptsDuplicatesAndAnyOrderAcrossCustomers() {
        DeliveryReport report = createReport(ann1, ann2, bob1, ann1);

        assertThat(report.formatSummary()).isEqualTo("3 committed, 3 received, 0 lost, 0 phantom, 0 out of order");
        assertThat(report.isSuccessful()).isTrue();
    }

    @Test
    void detectsLostEvent() {
        assertFails(createReport(ann2, bob1), "3 committed, 2 received, 1 lost, 0 phantom, 0 out of order");
    }

    @Test
    void detectsRolledBackOrderWithReusedNumber() {
        assertFails(
                createReport(ann1, createOrder("ann", 2), ann2, bob1),
                "3 committed, 4 received, 0 lost, 1 phantom, 0 out of order");
    }

    @Test
    void detectsReorderedEvent() {
        assertFails(createReport(ann2, ann1, ann2, bob1), "3 committed, 3 received, 0 lost, 0 phantom, 1 out of order");
    }

    @Test
    void failsWithoutCommittedOrders() {
        assertThat(DeliveryReport.of(Set.of(), List.of()).isSuccessful()).isFalse();
    }

    private DeliveryReport createReport(OrderPlaced... deliveries) {
        return DeliveryReport.of(Set.of(ann1, ann2, bob1), List.of(deliveries));
    }

    private static void assertFails(DeliveryReport report, String expectedSummary) {
        assertThat(report.formatSummary()).isEqualTo(expectedSummary);
        assertThat(report.isSuccessful()).isFalse();
    }

    private static OrderPlaced createOrder(String customer, int number) {
        return new OrderPlaced(UUID.randomUUID(), customer, number, 100);
    }
}
