package io.outbox.jdbc;

import io.outbox.Header;
import io.outbox.sink.OutboxRecord;
import java.time.Duration;
import java.util.List;

/** Observes an outbox in this process. It is called on the threads that do the work, so it must be fast. */
public interface OutboxObserver {
    /** An event is being published, and the observer may add to its headers. */
    default void onPublish(String topic, List<Header> headers) {}

    /** A transaction has committed events for the subscription. */
    default void onPublished(String subscription, int eventCount) {}

    /** A round has committed. */
    default void onRound(String subscription, int deliveredCount, int failedCount, Duration duration) {}

    /** How long after it entered the queue the first event of a round was delivered. Busy rounds are sampled. */
    default void onDeliveryDelay(String subscription, Duration delay) {}

    /** Surrounds one call of a listener, and must run {@code call}. */
    default void invokeListener(String subscription, List<OutboxRecord> records, ListenerInvocation call)
            throws Exception {
        call.run();
    }

    /** The call of a listener. */
    interface ListenerInvocation {
        void run() throws Exception;
    }
}
