package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.store.ClaimedBatch;
import io.outbox.jdbc.internal.store.HeldEventStore;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.settings.RetrySettings;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Decides when a failed event is retried. */
public final class RetryPolicy {

    /** A blocked event is not at fault, so it never waits long after the cause is repaired. */
    private static final Duration INITIAL_BLOCKED_DELAY = Duration.ofMillis(200);

    private static final Duration MAX_BLOCKED_DELAY = Duration.ofSeconds(10);
    private static final int MAX_ERROR_LENGTH = 2000;

    private RetryPolicy() {}

    static HeldEventStore.RetryState computeRetryState(
            StoredEvent event, ClaimedBatch.KeyHead history, DeliveryFailure failure, RetrySettings retry) {
        int attempts = history.attempts();
        String error = toStorableText(failure.error());
        return switch (failure.type()) {
            case BLOCKED, OUTAGE ->
                new HeldEventStore.RetryState(
                        event,
                        attempts,
                        history.blockedCount() + 1,
                        error,
                        computeDelay(INITIAL_BLOCKED_DELAY, history.blockedCount(), MAX_BLOCKED_DELAY));
            case REFUSED ->
                new HeldEventStore.RetryState(
                        event,
                        attempts + 1,
                        0,
                        error,
                        attempts + 1 >= retry.maxAttempts()
                                ? null
                                : computeDelay(retry.initialDelay(), attempts, retry.maxDelay()));
            case NON_RETRYABLE -> new HeldEventStore.RetryState(event, attempts + 1, 0, error, null);
        };
    }

    /** Exponential back-off. The jitter keeps events that failed together from being retried together. */
    public static Duration computeDelay(Duration initialDelay, int failureCount, Duration maxDelay) {
        double millis =
                Math.min(Math.scalb((double) initialDelay.toMillis(), failureCount), (double) maxDelay.toMillis());
        return Duration.ofMillis(
                (long) Math.ceil(millis * ThreadLocalRandom.current().nextDouble(0.75, 1)));
    }

    /** An error that the database could not store would stop the whole lane. */
    private static String toStorableText(@Nullable String error) {
        String text = String.valueOf(error);
        return text.substring(0, Math.min(text.length(), MAX_ERROR_LENGTH)).replaceAll("[\\p{Cntrl}\\p{Cs}]", " ");
    }
}
