package io.outbox.testservers;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;

/** Polls for a condition. Awaitility has test scope in every module, so demos and benchmarks would not get it. */
final class Polling {
    private Polling() {}

    /** An {@link ExecutionException} from {@code condition} counts as {@code false}. */
    static void waitUntil(String description, Duration timeout, Callable<Boolean> condition) {
        Unchecked.run(() -> {
            ExecutionException last = null;
            for (long start = System.nanoTime(); System.nanoTime() - start < timeout.toNanos(); Thread.sleep(20)) {
                try {
                    if (condition.call()) {
                        return;
                    }
                } catch (ExecutionException e) {
                    last = e;
                }
            }
            throw new IllegalStateException("Timed out after " + timeout + " waiting for " + description, last);
        });
    }
}
