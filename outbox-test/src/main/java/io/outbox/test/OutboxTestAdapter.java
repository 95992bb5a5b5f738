package io.outbox.test;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Backlog;
import io.outbox.Header;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.OutboxObserver;
import io.outbox.jdbc.spi.ManualRelay;
import io.outbox.sink.OutboxRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Moves the committed events of one outbox from its tables into memory, and tracks their deliveries. */
final class OutboxTestAdapter {
    private static final AtomicLong PUBLISH_COUNT = new AtomicLong();

    private final ManualRelay relay;

    /** By {@link PublishedEvent#getIdentity}, as the other collections are. */
    private final Map<String, PublishedEvent> removedEvents = new LinkedHashMap<>();

    private final Set<String> clearedEvents = new HashSet<>();
    private final Set<Delivery> deliveries = new HashSet<>();

    OutboxTestAdapter(Outbox outbox) {
        relay = outbox.manualRelay();
        removeEventsOfEarlierTests(outbox);
        relay.disableThreads();
        relay.routeTopicsWithoutListenerToBroker();
        outbox.observe(new OutboxObserver() {
            @Override
            public void onPublish(String topic, List<Header> headers) {
                headers.add(new Header(
                        PublishedEvent.SEQUENCE_HEADER,
                        Long.toString(PUBLISH_COUNT.incrementAndGet()).getBytes(UTF_8)));
            }
        });
    }

    /** The tester deletes every event that it reads, so it must not start on a database with undelivered work. */
    private void removeEventsOfEarlierTests(Outbox outbox) {
        Predicate<OutboxRecord> isTestEvent = record ->
                record.headers().stream().anyMatch(header -> header.name().equals(PublishedEvent.SEQUENCE_HEADER));
        relay.removeQueuedEvents(isTestEvent);
        List<ManualRelay.Event> delayedEvents = relay.findDelayedEvents();
        long delayedCount = delayedEvents.stream()
                .filter(event -> !isTestEvent.test(event.record()))
                .count();
        long queuedCount = outbox.admin().estimatedBacklog().stream()
                .mapToLong(Backlog::queued)
                .sum();
        if (queuedCount + delayedCount > 0) {
            throw new IllegalStateException("The outbox \"" + outbox.name()
                    + "\" has events that were not published under an OutboxTester (queued=" + queuedCount
                    + ", delayed=" + delayedCount
                    + "), and the tester would delete them. Use a dedicated database for the tests.");
        }
        delayedEvents.forEach(event -> relay.removeDelayedEvent(event.record().id()));
    }

    synchronized List<PublishedEvent> getPublishedEvents() {
        // Capture's queries could wait for the locks of the test's own transaction, and would not see its changes.
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            relay.runCapture();
        }
        toPublishedEvents(relay.removeQueuedEvents(_ -> true))
                .forEach(event -> removedEvents.putIfAbsent(event.getIdentity(), event));
        List<PublishedEvent> events = new ArrayList<>(removedEvents.values());
        events.addAll(toPublishedEvents(relay.findDelayedEvents()));
        // A delayed event has no position, so it goes before the events that were published after it.
        for (int start = 1; start < events.size(); start++) {
            for (int i = start; i > 0 && events.get(i).isDelayedAndPublishedBefore(events.get(i - 1)); i--) {
                Collections.swap(events, i, i - 1);
            }
        }
        events.addAll(toPublishedEvents(relay.getPendingEvents()));
        return events.stream()
                .filter(event -> !clearedEvents.contains(event.getIdentity()))
                .toList();
    }

    boolean isAttachedTo(Outbox outbox) {
        return relay.equals(outbox.manualRelay());
    }

    /** Returns the number of deliveries. */
    synchronized int deliverDueEvents(Instant now) {
        int previousCount = deliveries.size();
        List<PublishedEvent> dueEvents = getPublishedEvents().stream()
                .filter(event -> event.isDueBy(now))
                .sorted(PublishedEvent.QUEUE_ORDER)
                .toList();
        for (PublishedEvent event : dueEvents) {
            List<String> subscriptions = relay.findSubscriptions(event.topic()).stream()
                    .filter(subscription -> !deliveries.contains(new Delivery(event.getIdentity(), subscription)))
                    .toList();
            if (!subscriptions.isEmpty() && (event.deliverAt() == null || releaseDelayedEvent(event))) {
                subscriptions.forEach(subscription -> deliverEvent(event, subscription));
            }
        }
        return deliveries.size() - previousCount;
    }

    /** Returns {@code false} if the listener of an earlier event has cancelled this one. */
    private boolean releaseDelayedEvent(PublishedEvent event) {
        if (relay.removeDelayedEvent(event.id())) {
            removedEvents.put(event.getIdentity(), event);
        }
        return removedEvents.containsKey(event.getIdentity())
                || relay.getPendingEvents().stream()
                        .anyMatch(pending -> pending.record().id().equals(event.id()));
    }

    private void deliverEvent(PublishedEvent event, String subscription) {
        Delivery delivery = new Delivery(event.getIdentity(), subscription);
        if (!deliveries.contains(delivery)) {
            try {
                relay.deliverEvent(subscription, event.record());
            } catch (RuntimeException e) {
                throw new AssertionError("The listener " + subscription + " failed on " + event, e);
            }
            deliveries.add(delivery);
        }
    }

    synchronized void clear() {
        // The events of an open transaction are still written when it commits.
        getPublishedEvents().forEach(event -> clearedEvents.add(event.getIdentity()));
        relay.findDelayedEvents()
                .forEach(event -> relay.removeDelayedEvent(event.record().id()));
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            clearedEvents.clear();
        }
        removedEvents.clear();
        deliveries.clear();
    }

    private List<PublishedEvent> toPublishedEvents(List<ManualRelay.Event> events) {
        return events.stream()
                .map(event -> new PublishedEvent(event.record(), event.deliverAt(), relay.getSerializer()))
                .toList();
    }

    private record Delivery(String eventIdentity, String subscription) {}
}
