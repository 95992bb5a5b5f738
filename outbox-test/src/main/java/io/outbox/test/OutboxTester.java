package io.outbox.test;

import io.outbox.jdbc.Outbox;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.assertj.core.api.AssertProvider;

/**
 * Replaces the relay in a test. Events are written as in production, and then moved into memory: none goes to
 * the broker, and listeners get them only from {@link #deliverAll}. Pass it to AssertJ's {@code assertThat}.
 */
public final class OutboxTester implements AssertProvider<PublishedEventsAssert> {
    /** Listeners that publish to each other for this many passes are assumed to form a cycle. */
    private static final int MAX_PASSES = 1000;

    private final List<OutboxTestAdapter> outboxes = new CopyOnWriteArrayList<>();

    /** For a test without Spring Boot. The outboxes' relays stop permanently. */
    public OutboxTester(Outbox... outboxes) {
        List.of(outboxes).forEach(this::attach);
    }

    void attach(Outbox outbox) {
        outboxes.add(new OutboxTestAdapter(outbox));
    }

    void detach(Outbox outbox) {
        outboxes.removeIf(adapter -> adapter.isAttachedTo(outbox));
    }

    /**
     * The events that were committed since the last {@link #clear}, delivered or not, and then those that the current
     * transaction would commit. One that was rolled back or cancelled is not among them.
     */
    public List<PublishedEvent> published() {
        return requireOutboxes().stream()
                .flatMap(outbox -> outbox.getPublishedEvents().stream())
                .toList();
    }

    @Override
    public PublishedEventsAssert assertThat() {
        List<PublishedEvent> events = published();
        return new PublishedEventsAssert(events, "the events", events);
    }

    /**
     * Calls the listeners on this thread with every event that is due, and with those that they publish. Each call joins
     * the test's transaction if there is one, and otherwise has its own.
     *
     * @throws AssertionError if a listener throws, with that as the cause. The next call delivers that event again
     */
    public void deliverAll() {
        deliverAllDueBy(Instant.now());
    }

    /** Like {@link #deliverAll}, but includes the delayed events that are due by {@code time}. */
    public void deliverAllDueBy(Instant time) {
        for (int pass = 0; pass < MAX_PASSES; pass++) {
            int deliveryCount = 0;
            for (OutboxTestAdapter outbox : requireOutboxes()) {
                deliveryCount += outbox.deliverDueEvents(time);
            }
            if (deliveryCount == 0) {
                return;
            }
        }
        throw new AssertionError("The listeners still publish to each other after " + MAX_PASSES + " passes.");
    }

    /** Discards all recorded events, delivered or not. Under Spring this happens before each test. */
    public void clear() {
        outboxes.forEach(OutboxTestAdapter::clear);
    }

    private List<OutboxTestAdapter> requireOutboxes() {
        if (outboxes.isEmpty()) {
            throw new IllegalStateException("The tester has no outbox. Add @AutoConfigureOutbox to the test class.");
        }
        return outboxes;
    }
}
