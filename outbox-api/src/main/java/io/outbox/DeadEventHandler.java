package io.outbox;

/**
 * Decides what happens to a dead event of the broker or of any listener group. It is called at least once each time an
 * event becomes dead, possibly in another instance of the application.
 */
@FunctionalInterface
public interface DeadEventHandler {

    /**
     * Runs in a transaction on the outbox's database. Its SQL and the events that it publishes commit together with
     * the returned action. If it throws or times out, the transaction rolls back, the event stays dead, and the call is
     * repeated with backoff.
     *
     * @param publisher that of the event's outbox
     */
    Action handleDeadEvent(DeadEvent event, OutboxPublisher publisher) throws Exception;

    enum Action {
        /** The event stays dead, and its key stays held, until an operator retries or discards it. */
        KEEP,

        /** The event is deleted, and the later events of its key are delivered. */
        DISCARD
    }
}
