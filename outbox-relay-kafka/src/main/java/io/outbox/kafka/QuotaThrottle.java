package io.outbox.kafka;

import java.time.Duration;
import java.util.function.LongSupplier;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the sink within a broker quota. The broker throttles a connection, so a producer that replaces a timed-out one
 * would bypass the quota. After such a timeout no producer sends for the throttle time, and later attempts are small
 * enough to be acknowledged before the deadline. Thread-safe.
 */
final class QuotaThrottle {

    static final int UNLIMITED = Integer.MAX_VALUE;

    private static final Logger log = LoggerFactory.getLogger(QuotaThrottle.class);
    private static final int MAX_FAILED_BYTES = 256 << 10;
    private static final Duration WARNING_INTERVAL = Duration.ofMinutes(10);

    private final String description;
    private final LongSupplier nanoClock;
    private final AdaptiveByteLimit attemptLimit;
    private volatile long backoffEndNanos;
    private long nextWarningNanos;

    QuotaThrottle(String clientId, LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        description = "Kafka is throttling the relay (client.id=" + clientId
                + "), which exceeds its producer_byte_rate or request_percentage quota";
        attemptLimit = new AdaptiveByteLimit(UNLIMITED, nanoClock);
        backoffEndNanos = nanoClock.getAsLong();
        nextWarningNanos = backoffEndNanos;
    }

    /** Throws until the throttle time of the last timed-out attempt has elapsed. */
    void checkBackoffElapsed() {
        if (nanoClock.getAsLong() - backoffEndNanos < 0) {
            throw createException();
        }
    }

    KafkaException createException() {
        return new KafkaException(description);
    }

    int getAttemptByteLimit() {
        return attemptLimit.getBytes();
    }

    synchronized void recordTimeout(Duration throttleTime, int attemptByteLimit) {
        attemptLimit.reduceBelow(Math.min(attemptByteLimit, MAX_FAILED_BYTES));
        long endNanos = nanoClock.getAsLong() + throttleTime.toNanos();
        if (endNanos - backoffEndNanos > 0) {
            backoffEndNanos = endNanos;
        }
    }

    synchronized void logThrottling(Duration throttleTime) {
        if (nanoClock.getAsLong() - nextWarningNanos >= 0) {
            nextWarningNanos = nanoClock.getAsLong() + WARNING_INTERVAL.toNanos();
            log.warn("{}. Requests are delayed by up to {} ms.", description, throttleTime.toMillis());
        }
    }
}
