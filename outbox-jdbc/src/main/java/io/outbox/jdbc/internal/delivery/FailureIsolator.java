package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.store.ClaimedBatch;
import io.outbox.jdbc.internal.store.HeldEventStore;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.sink.Outcome;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the event that fails a batch. The events of a failed batch are limited to smaller batches, until one fails
 * alone. A failure that rolled its round back waits here until a later round stores it. Thread-safe.
 */
final class FailureIsolator {

    /** Entries remain when another process delivers their events. */
    private static final int MAX_ENTRIES = 20_000;

    private final SequencedMap<Long, Integer> batchLimitByPosition = new LinkedHashMap<>();
    private final SequencedMap<Long, PendingFailure> failureByPosition = new LinkedHashMap<>();

    /** Returns how many of the leading {@code events} may share a batch, which is at least one. */
    synchronized int getBatchSize(List<StoredEvent> events) {
        int size = events.size();
        for (int i = 0; i < size && !batchLimitByPosition.isEmpty(); i++) {
            size = Math.min(
                    size,
                    Math.max(i, batchLimitByPosition.getOrDefault(events.get(i).position(), size)));
        }
        return size;
    }

    synchronized boolean isLimited(StoredEvent event) {
        return batchLimitByPosition.containsKey(event.position());
    }

    synchronized void limitBatchSize(List<StoredEvent> events, int limit) {
        events.forEach(event -> put(batchLimitByPosition, event, Math.max(1, limit)));
    }

    /** Keeps {@code failure} for {@code event}, for as long as its stored state is still {@code history}. */
    synchronized void addFailure(StoredEvent event, ClaimedBatch.KeyHead history, DeliveryFailure failure) {
        put(failureByPosition, event, new PendingFailure(history, failure));
    }

    /**
     * Adds {@code events} to {@code result} without a call if any has a pending failure or a busy key. A round that
     * calls nothing cannot time out or be rolled back by the application, so the failure is certain to be stored.
     *
     * @return whether it has added them
     */
    boolean addKnownFailures(List<StoredEvent> events, WatchedRound round, DeliveryResult result) {
        Map<Long, DeliveryFailure> failures = findFailures(events, round.findBusyKeys(), result);
        if (failures.isEmpty()) {
            return false;
        }
        for (StoredEvent event : events) {
            DeliveryFailure failure = failures.get(event.position());
            if (failure == null) {
                result.add(event, Outcome.UNSENT);
            } else {
                result.add(event, failure);
            }
        }
        return true;
    }

    private synchronized Map<Long, DeliveryFailure> findFailures(
            List<StoredEvent> events, Set<Object> busyKeys, DeliveryResult result) {
        Map<Long, DeliveryFailure> failures = new HashMap<>();
        if (failureByPosition.isEmpty() && busyKeys.isEmpty()) {
            return failures;
        }
        Set<Object> seenKeys = new HashSet<>();
        for (StoredEvent event : events) {
            Object key = event.getKeyIdentity();
            PendingFailure pending = failureByPosition.get(event.position());
            // A failed event that follows another of its key must wait until that one is delivered.
            boolean isFirstOfKey = seenKeys.add(key);
            if (isFirstOfKey && pending != null && pending.history().equals(result.getHistory(event))) {
                failures.put(event.position(), pending.failure());
            } else if (isFirstOfKey && busyKeys.contains(key)) {
                failures.put(event.position(), DeliveryFailure.KEY_IS_BUSY);
            }
        }
        return failures;
    }

    /** Removes the entries of the events whose outcomes a round has committed. */
    synchronized void removeCompleted(DeliveryResult result) {
        if (!batchLimitByPosition.isEmpty() || !failureByPosition.isEmpty()) {
            Stream.concat(result.delivered.stream(), result.failed.stream().map(HeldEventStore.RetryState::event))
                    .forEach(event -> {
                        batchLimitByPosition.remove(event.position());
                        failureByPosition.remove(event.position());
                    });
        }
    }

    private static <V> void put(SequencedMap<Long, V> entries, StoredEvent event, V value) {
        entries.putLast(event.position(), value);
        if (entries.size() > MAX_ENTRIES) {
            entries.pollFirstEntry();
        }
    }

    private record PendingFailure(ClaimedBatch.KeyHead history, DeliveryFailure failure) {}
}
