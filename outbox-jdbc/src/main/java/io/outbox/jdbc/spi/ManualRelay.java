package io.outbox.jdbc.spi;

import io.outbox.PayloadSerializer;
import io.outbox.sink.OutboxRecord;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The relay's steps, which {@code outbox-test} runs on the test's thread. Not for applications. */
public interface ManualRelay {

    boolean isOnH2();

    @Nullable
    PayloadSerializer getSerializer();

    /** Stops the relay's threads, and makes later calls of {@code startRelay} do nothing. */
    void disableThreads();

    /** Removes the local topics that have no listener, so that a slice test can publish to them. Start-up adds them again. */
    void routeTopicsWithoutListenerToBroker();

    /** Runs capture until it has enqueued every committed change. */
    void runCapture();

    /** Deletes and returns the committed events in queue order, once for each of their subscriptions. A subscription's batch in which an event fails {@code condition} stays queued, with all that follow it. */
    List<Event> removeQueuedEvents(Predicate<OutboxRecord> condition);

    /** Returns the committed delayed events in insertion order, except those that an open transaction has cancelled. */
    List<Event> findDelayedEvents();

    /** Deletes a delayed event. Returns {@code false} if {@link #findDelayedEvents} would not return it. */
    boolean removeDelayedEvent(String id);

    /** Flushes the current transaction, and returns the events that it would write if it committed now. */
    List<Event> getPendingEvents();

    /** Returns the subscriptions of this process's listeners of {@code topic}. */
    List<String> findSubscriptions(String topic);

    /** Calls a listener in the event's context. It joins the current transaction if that is on the outbox's data source. After a {@code NonRetryableEventException} it calls the dead event handler, and throws unless that discards the event. */
    void deliverEvent(String subscription, OutboxRecord record);

    /** The {@code deliverAt} is {@code null} unless the event is delayed. */
    record Event(OutboxRecord record, @Nullable Instant deliverAt) {}
}
