package io.outbox.examples.shop;

import org.springframework.stereotype.Service;

/** Simulates a step that can fail after an event has been published. */
@Service
class Payments {
    private static final int LIMIT_CENTS = 90_00;

    void charge(String customer, int cents) {
        if (cents > LIMIT_CENTS) {
            throw new PaymentDeclinedException(customer, cents);
        }
    }
}
