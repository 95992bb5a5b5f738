package io.outbox;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The first event of a held key.
 *
 * @param key decoded as UTF-8; a key that is not valid UTF-8 has the form {@code \xff\x01}
 * @param attempts the number of failures that were attributed to this event
 * @param error the last error, or {@code null} if there was no attempt since the event became the first of its key
 * @param nextTry the time of the next attempt by the database clock, or {@code null} if the event is dead
 * @param followers the number of later events with the same key, which are held behind it
 */
public record HeldEvent(
        String id,
        String topic,
        @Nullable String key,
        Instant publishedAt,
        int attempts,
        @Nullable String error,
        @Nullable Instant nextTry,
        long followers) {

    public boolean dead() {
        return nextTry == null;
    }
}
