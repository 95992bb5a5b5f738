package io.outbox.jdbc.settings;

import io.outbox.jdbc.spi.RangeValidator;
import java.time.Duration;

/**
 * Retry settings for a failed event. The delay doubles with each attempt, minus a random jitter of up to 25%.
 *
 * @param maxAttempts the number of failed attempts after which the event is dead
 */
public record RetrySettings(int maxAttempts, Duration initialDelay, Duration maxDelay) {

    public static final int DEFAULT_MAX_ATTEMPTS = 10;
    public static final int DEFAULT_INITIAL_DELAY_SECONDS = 1;
    public static final int DEFAULT_MAX_DELAY_MINUTES = 5;
    public static final RetrySettings DEFAULTS = new RetrySettings(
            DEFAULT_MAX_ATTEMPTS,
            Duration.ofSeconds(DEFAULT_INITIAL_DELAY_SECONDS),
            Duration.ofMinutes(DEFAULT_MAX_DELAY_MINUTES));

    public RetrySettings {
        RangeValidator.validate("outbox.retry.max-attempts", maxAttempts, 1, Integer.MAX_VALUE);
        RangeValidator.validate("outbox.retry.initial-delay", initialDelay, Duration.ofMillis(1), Duration.ofDays(30));
        RangeValidator.validate("outbox.retry.max-delay", maxDelay, initialDelay, Duration.ofDays(30));
    }

    public RetrySettings withMaxAttempts(int maxAttempts) {
        return new RetrySettings(maxAttempts, initialDelay, maxDelay);
    }

    /** Sets both delays together, because {@code initialDelay} must not exceed {@code maxDelay}. */
    public RetrySettings withDelays(Duration initialDelay, Duration maxDelay) {
        return new RetrySettings(maxAttempts, initialDelay, maxDelay);
    }
}
