package io.outbox.examples.demo;

import io.outbox.examples.shop.OrderPlaced;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Compares the committed orders with the received events. Delivery is at least once, so only an event's first
 * delivery counts.
 *
 * @param lost committed but not received
 * @param phantom received but not committed
 * @param outOfOrder received after a later order of the same customer
 */
record DeliveryReport(int committed, int received, int lost, int phantom, int outOfOrder) {

    static DeliveryReport of(Set<OrderPlaced> committed, List<OrderPlaced> deliveries) {
        Set<OrderPlaced> received = new LinkedHashSet<>(deliveries);
        Map<String, Integer> latestNumbers = new HashMap<>();
        int phantom = 0;
        int outOfOrder = 0;
        for (OrderPlaced order : received) {
            if (!committed.contains(order)) {
                phantom++;
            } else if (latestNumbers.merge(order.customer(), order.number(), Math::max) > order.number()) {
                outOfOrder++;
            }
        }
        int lost = (int)
                committed.stream().filter(order -> !received.contains(order)).count();
        return new DeliveryReport(committed.size(), received.size(), lost, phantom, outOfOrder);
    }

    /** A run with no committed order fails, because it verifies nothing. */
    boolean isSuccessful() {
        return committed > 0 && lost == 0 && phantom == 0 && outOfOrder == 0;
    }

    String formatSummary() {
        return committed + " committed, " + received + " received, " + lost + " lost, " + phantom + " phantom, "
                + outOfOrder + " out of order";
    }
}
