package io.outbox.jdbc.internal.admin;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Waits for a state of the database. */
final class ConditionPoller {

    /** Longer than 100 ms, because MySQL refreshes its list of transactions only after that long without a read. */
    private static final Duration INTERVAL = Duration.ofMillis(200);

    private ConditionPoller() {}

    /** Returns {@code false} if {@code timeout} expires or the thread is interrupted. */
    static boolean waitUntil(Duration timeout, BooleanSupplier condition) {
        long deadline = System.nanoTime() + timeout.toNanos();
        try {
            while (!condition.getAsBoolean()) {
                if (System.nanoTime() - deadline > 0) {
                    return false;
                }
                Thread.sleep(INTERVAL);
            }
            return true;
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
