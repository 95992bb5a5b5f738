package io.outbox.jdbc.internal.relay;

import java.time.Duration;

/**
 * Trades latency for throughput by the commit rate. While commits are few, each gets a round at once. The faster they
 * come, the longer the delay before a round, so that it carries many and leaves the processor to the writers.
 */
final class AdaptiveLinger {

    /** Long enough that the burst after a short stall does not count as a high rate. */
    static final Duration WINDOW = Duration.ofMillis(250);

    private static final double THRESHOLD_COMMITS_PER_SECOND = 1000;
    private static final double NANOS_PER_EXCESS_COMMIT = 30_000;
    private static final long MAX_LINGER_NANOS = Duration.ofMillis(50).toNanos();

    private long windowStartNanos;
    private long commitsAtWindowStart;
    private long lingerNanos;

    /** Returns the delay before the next round, given the {@code commitCount} since time zero. */
    long computeLingerNanos(long nowNanos, long commitCount) {
        if (nowNanos - windowStartNanos >= WINDOW.toNanos()) {
            double rate = (commitCount - commitsAtWindowStart) * 1e9 / (nowNanos - windowStartNanos);
            lingerNanos = Math.clamp(
                    (long) ((rate - THRESHOLD_COMMITS_PER_SECOND) * NANOS_PER_EXCESS_COMMIT), 0, MAX_LINGER_NANOS);
            windowStartNanos = nowNanos;
            commitsAtWindowStart = commitCount;
        }
        return lingerNanos;
    }
}
