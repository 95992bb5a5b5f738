package io.outbox.examples.shop;

public final class PaymentDeclinedException extends RuntimeException {
    PaymentDeclinedException(String customer, int cents) {
        super("The payment of " + cents + " cents by " + customer + " was declined");
    }
}
