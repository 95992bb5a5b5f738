package io.outbox.examples.shop;

import io.outbox.PublishToOutbox;
import java.util.UUID;

/**
 * Published as JSON, in the transaction that raises it. The events of one customer are delivered in order.
 *
 * @param number 1 for the customer's first order, 2 for the second, and so on
 */
@PublishToOutbox(topic = Orders.TOPIC, key = "customer")
public record OrderPlaced(UUID orderId, String customer, int number, int cents) {}
