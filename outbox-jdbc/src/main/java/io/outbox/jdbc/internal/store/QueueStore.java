package io.outbox.jdbc.internal.store;

import java.time.Duration;
import java.util.Set;

/** The relay's statements on the queue. */
public interface QueueStore extends EventRowStore {

    /**
     * Finds work without locking or writing, as the first statement of {@code TransactionRunner.executePipelined}.
     *
     * @param optimizeScans whether the store may also run a more expensive query that shortens later scans
     */
    PollResult poll(Set<Integer> subscriptions, boolean optimizeScans);

    /** Checks that no optimisation of the scans hides an event, as the first statement of a pipelined transaction. */
    default void verifyScans(Set<Integer> subscriptions) {}

    /** Prepares a round's session for the application's statements, or for the commit that may run some. */
    default void beforeHandler() {}

    /** Returns the session to the relay. It fails if the application's statements have ended the transaction. */
    default void afterHandler() {}

    /** Returns what {@link #terminateSession} needs to find the current session. */
    String readSessionId();

    /** Ends another session, if it still exists, even in the middle of a statement. Closing its socket would not. */
    void terminateSession(String sessionId);

    /** Ends idle sessions that hold a lane, where the database's own timeouts miss them. Returns their count. */
    default int terminateIdleLockHolders(Duration idleTimeout) {
        return 0;
    }

    /** Deletes up to {@code limit} rows of history, and returns their count. */
    long purgeHistory(Duration olderThan, int limit);

    /**
     * The work that a poll has found. Paused lanes have none.
     *
     * @param queued the subscriptions that have queued events
     * @param heldDue the subscriptions that have a held key whose retry is due
     * @param delayedDue whether a delayed event is due
     */
    record PollResult(Set<Integer> queued, Set<Integer> heldDue, boolean delayedDue) {}
}
