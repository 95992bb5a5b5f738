package io.outbox;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Selects the events to replay from the history into a subscription. It is immutable: each setter returns a modified
 * copy.
 *
 * @param topic {@code null} for all topics of the subscription
 * @param from the inclusive lower bound of the publication time, by the database clock
 * @param until the exclusive upper bound of the publication time
 */
public record Replay(
        String subscription,
        @Nullable String topic,
        @Nullable String key,
        @Nullable Instant from,
        @Nullable Instant until) {

    public Replay {
        if (from != null && until != null && !from.isBefore(until)) {
            throw new IllegalArgumentException(
                    "Invalid replay range: from=" + from + " must be before until=" + until + ".");
        }
    }

    /** Selects all events on the topics of {@code subscription}. */
    public static Replay into(String subscription) {
        return new Replay(subscription, null, null, null, null);
    }

    public Replay topic(String topic) {
        return new Replay(subscription, TopicNames.validate(topic), key, from, until);
    }

    public Replay key(String key) {
        return new Replay(subscription, topic, key, from, until);
    }

    public Replay from(Instant from) {
        return new Replay(subscription, topic, key, TimestampValidator.validateTimestamp(from), until);
    }

    public Replay until(Instant until) {
        return new Replay(subscription, topic, key, from, TimestampValidator.validateTimestamp(until));
    }

    /**
     * The progress of a replay.
     *
     * @param replayed the number of events enqueued so far
     * @param fraction the approximate fraction of the history that has been scanned, from 0 to 1
     */
    public record Progress(long replayed, double fraction) {}
}
