package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.store.ClaimRequest;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.spi.TransactionRunner;
import java.util.List;
import java.util.function.Supplier;

/** How the events of one subscription reach their destination. Thread-safe. */
public interface DeliveryStrategy {

    /** Returns the state of a new round. Every call of the application's code must go through {@code round}. */
    Delivery beginRound(WatchedRound round);

    /** Returns whether a round must be preceded by {@link #probe}: at start-up, or else after an outage. */
    default boolean needsProbe(boolean atStartUp) {
        return false;
    }

    /** Throws unless the destination is available. */
    default void probe() throws Exception {}

    /** Returns whether the subscription should run only one round at a time for now. */
    default boolean isSingleThreaded() {
        return false;
    }

    /** Sets what to call when a round for held events has work that no poll would find. */
    default void setHeldWorkListener(Runnable listener) {}

    /** Called several times a second while the relay runs. It must not block. */
    default void checkDeadlines() {}

    /** Called when the relay has stopped. */
    default void stop() {}

    /** The strategy's part of one round, in the order of the calls. */
    interface Delivery {

        /** Runs {@code round} in a transaction, by default in one of the outbox's own. */
        default RoundResult executeTransaction(TransactionRunner ownTransactions, Supplier<RoundResult> round) {
            return ownTransactions.executePipelined(round);
        }

        default ClaimRequest restrictClaim(ClaimRequest request) {
            return request;
        }

        /** Adds each of {@code events} to {@code result}, in order. */
        void deliver(List<StoredEvent> events, DeliveryResult result);

        default void beforeCommit() {}

        default RoundResult afterCommit(RoundResult result) {
            return result;
        }

        /** Returns whether {@code failure} is attributed to events. Otherwise it is the database's. */
        default boolean afterRollback(Throwable failure) {
            return false;
        }

        /** Called instead of {@link #afterRollback}, possibly on another thread, when a call has timed out. */
        default void afterTimeout(List<StoredEvent> events, DeliveryFailure failure) {}
    }
}
