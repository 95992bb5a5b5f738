package io.outbox.kafka;

import java.time.Duration;
import java.util.function.LongSupplier;

/** A size limit that is reduced to a quarter of each size that failed, and restored after ten minutes. Thread-safe. */
final class AdaptiveByteLimit {

    private static final int MIN_BYTES = 4 << 10;
    private static final Duration REDUCTION_PERIOD = Duration.ofMinutes(10);

    private final int configuredBytes;
    private final LongSupplier nanoClock;
    private int reducedBytes;
    private long reductionEndNanos;

    AdaptiveByteLimit(int configuredBytes, LongSupplier nanoClock) {
        this.configuredBytes = configuredBytes;
        this.nanoClock = nanoClock;
        reductionEndNanos = nanoClock.getAsLong();
    }

    synchronized int getBytes() {
        return nanoClock.getAsLong() - reductionEndNanos < 0 ? reducedBytes : configuredBytes;
    }

    synchronized void reduceBelow(int failedBytes) {
        reducedBytes = Math.min(getBytes(), Math.max(MIN_BYTES, failedBytes / 4));
        reductionEndNanos = nanoClock.getAsLong() + REDUCTION_PERIOD.toNanos();
    }
}
