package io.outbox.jdbc.internal.store;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The relay's statements on held events, which all need the lock of the events' lanes. A claim reads the keys that are
 * due, one after another; of a key whose head (its first event) has failed, it reads only the head.
 */
public interface HeldEventStore extends EventRowStore {

    /** Moves queued rows behind the held events of their keys. */
    void hold(List<StoredEvent> queued);

    /** For keys whose head was removed: makes the next event the head, due now, or else frees the key. */
    void advanceHeads(int subscription, List<String> digests);

    /** Stores the state of each event, which is already held and the first of its key. */
    void saveRetryStates(int subscription, List<RetryState> states);

    /**
     * The new state of a key's head.
     *
     * @param blockedCount the failures since the last attempt that counted no attempt
     * @param delay until the next attempt, or {@code null} if the event is dead
     */
    record RetryState(
            StoredEvent event,
            int attempts,
            int blockedCount,
            String error,
            @Nullable Duration delay) {}
}
