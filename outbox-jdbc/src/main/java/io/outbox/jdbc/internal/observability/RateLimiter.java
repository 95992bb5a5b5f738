package io.outbox.jdbc.internal.observability;

import java.time.Duration;
import java.util.function.LongSupplier;

/** Grants a number of permits in each period, which starts with the first request. Thread-safe. */
public final class RateLimiter {

    private final int permits;
    private final long periodNanos;
    private final LongSupplier nanoClock;
    private long periodEnd;
    private int available;

    public RateLimiter(int permits, Duration period, LongSupplier nanoClock) {
        this.permits = permits;
        this.nanoClock = nanoClock;
        periodNanos = period.toNanos();
        periodEnd = nanoClock.getAsLong();
    }

    public synchronized boolean tryAcquire() {
        long now = nanoClock.getAsLong();
        if (now - periodEnd >= 0) {
            periodEnd = now + periodNanos;
            available = permits;
        }
        if (available == 0) {
            return false;
        }
        available--;
        return true;
    }
}
