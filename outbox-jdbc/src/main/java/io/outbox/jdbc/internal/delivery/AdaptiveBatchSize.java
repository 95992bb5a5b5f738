package io.outbox.jdbc.internal.delivery;

import java.time.Duration;
import java.util.function.LongSupplier;

/** Adapts the size of a handler's transactions, and whether its workers may run concurrently. Thread-safe. */
final class AdaptiveBatchSize {

    static final Duration DEADLOCK_COOLDOWN = Duration.ofSeconds(30);
    static final Duration TIMEOUT_COOLDOWN = Duration.ofMinutes(10);
    private static final int MIN_SIZE = 8;

    private final int maxSize;
    private final LongSupplier nanoClock;
    private int size;
    private int deadlockLimit;
    private long deadlockCooldownEnd;
    private int timeoutLimit;
    private long timeoutCooldownEnd;

    AdaptiveBatchSize(int maxSize, LongSupplier nanoClock) {
        this.maxSize = maxSize;
        this.nanoClock = nanoClock;
        size = maxSize;
        deadlockCooldownEnd = nanoClock.getAsLong();
        timeoutCooldownEnd = deadlockCooldownEnd;
    }

    synchronized int getSize() {
        int limited = isSingleThreaded() ? Math.min(size, deadlockLimit) : size;
        return isBefore(timeoutCooldownEnd) ? Math.min(limited, timeoutLimit) : limited;
    }

    synchronized boolean isSingleThreaded() {
        return isBefore(deadlockCooldownEnd);
    }

    /** Reading far more events than a slow or failing handler processes would be wasted. */
    synchronized void recordCommit(int handledCount, int readCount) {
        size = Math.min(maxSize, Math.max(MIN_SIZE, 2 * (handledCount < readCount ? handledCount : size)));
    }

    /**
     * Transactions that take the same locks in different orders deadlock. Our own workers are the likeliest cause, so
     * first only one runs. If deadlocks continue, transactions shrink, since a smaller one takes fewer locks.
     */
    synchronized void recordConflict(int handledCount) {
        deadlockLimit = isSingleThreaded() ? Math.clamp(handledCount / MIN_SIZE, 1, deadlockLimit) : maxSize;
        deadlockCooldownEnd = nanoClock.getAsLong() + DEADLOCK_COOLDOWN.toNanos();
    }

    /** A batch that grew straight back would time out again, and stop its lane each time. */
    synchronized void recordTimeout(int handledCount) {
        timeoutLimit = Math.max(1, handledCount / 2);
        timeoutCooldownEnd = nanoClock.getAsLong() + TIMEOUT_COOLDOWN.toNanos();
    }

    private boolean isBefore(long nanos) {
        return nanoClock.getAsLong() - nanos < 0;
    }
}
