package io.outbox;

import java.time.Duration;

/**
 * The undelivered events of one subscription.
 *
 * @param queued events whose delivery has not been attempted
 * @param held events that failed and will be retried, and events behind a failed or dead event with the same key
 * @param dead events that have reached the maximum number of attempts
 * @param oldestAge the age of the oldest of these events by the database clock, or zero if there is none
 */
public record Backlog(String subscription, boolean paused, long queued, long held, long dead, Duration oldestAge) {
    /** The largest count that {@link OutboxAdmin#estimatedBacklog} reports exactly. */
    public static final int EXACT_UP_TO = 20_000;
}
