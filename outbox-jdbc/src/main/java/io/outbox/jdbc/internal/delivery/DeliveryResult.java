package io.outbox.jdbc.internal.delivery;

import io.outbox.OutboxException;
import io.outbox.jdbc.internal.store.ClaimedBatch;
import io.outbox.jdbc.internal.store.HeldEventStore;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sorts the events of one round by what must happen to their rows. */
public final class DeliveryResult {

    final List<StoredEvent> delivered = new ArrayList<>();
    /** For each key that failed, its first undelivered event. */
    final List<HeldEventStore.RetryState> failed = new ArrayList<>();
    /** Events that are held only because their calls are still running. */
    final List<HeldEventStore.RetryState> leased = new ArrayList<>();
    /** The later events of those keys. */
    final List<StoredEvent> followers = new ArrayList<>();
    /** Events whose rows do not change. */
    final List<StoredEvent> remaining = new ArrayList<>();

    @Nullable
    String outage;

    private final Map<Object, List<StoredEvent>> stoppedKeys = new HashMap<>();
    private final Map<String, ClaimedBatch.KeyHead> heads;
    private final RetrySettings retry;

    DeliveryResult(Map<String, ClaimedBatch.KeyHead> heads, RetrySettings retry) {
        this.heads = heads;
        this.retry = retry;
    }

    /** Returns the failures that are stored for {@code event}. Only the head of a held key has any. */
    ClaimedBatch.KeyHead getHistory(StoredEvent event) {
        return heads.getOrDefault(event.locator(), ClaimedBatch.KeyHead.NONE);
    }

    /** Returns whether an earlier event of the same key was not delivered. */
    boolean isKeyStopped(StoredEvent event) {
        return !stoppedKeys.isEmpty() && stoppedKeys.containsKey(event.record().orderingKey());
    }

    void addAll(List<StoredEvent> events, List<Outcome> outcomes) {
        for (int i = 0; i < events.size(); i++) {
            add(events.get(i), outcomes.get(i));
        }
    }

    /** A key's first undelivered event decides for its later ones, whatever {@code outcome} says. */
    void add(StoredEvent event, Outcome outcome) {
        if (isKeyStopped(event)) {
            stoppedKeys.getOrDefault(event.record().orderingKey(), remaining).add(event);
            return;
        }
        switch (outcome) {
            case Outcome.Delivered _ -> delivered.add(event);
            case Outcome.Refused(String error) -> add(event, new DeliveryFailure(DeliveryFailure.Type.REFUSED, error));
            case Outcome.Blocked(String error) -> add(event, new DeliveryFailure(DeliveryFailure.Type.BLOCKED, error));
            case Outcome.Unsent _, Outcome.Unavailable _ -> {
                remaining.add(event);
                stoppedKeys.put(event.record().orderingKey(), remaining);
                if (outcome instanceof Outcome.Unavailable(String error)) {
                    outage = error;
                }
            }
        }
    }

    void add(StoredEvent event, DeliveryFailure failure) {
        if (isKeyStopped(event)) {
            add(event, Outcome.UNSENT);
            return;
        }
        failed.add(RetryPolicy.computeRetryState(event, getHistory(event), failure, retry));
        stoppedKeys.put(event.record().orderingKey(), followers);
        if (failure.type() == DeliveryFailure.Type.OUTAGE) {
            outage = failure.error();
        }
    }

    /** Holds {@code event} for {@code duration} without counting a failure. */
    void addLease(StoredEvent event, Duration duration, String reason) {
        ClaimedBatch.KeyHead history = getHistory(event);
        leased.add(new HeldEventStore.RetryState(event, history.attempts(), history.blockedCount(), reason, duration));
        stoppedKeys.put(event.record().orderingKey(), followers);
    }

    /** Returns the new state of each key that is held by this round. */
    List<HeldEventStore.RetryState> getRetryStates() {
        return leased.isEmpty()
                ? failed
                : Stream.concat(failed.stream(), leased.stream()).toList();
    }

    /** Returns {@code outcomes} if the application's code has given one for each of {@code events}. */
    static List<Outcome> validateOutcomes(List<StoredEvent> events, List<Outcome> outcomes) {
        if (outcomes.size() != events.size()) {
            throw new OutboxException(
                    "The sink returned " + outcomes.size() + " outcomes for " + events.size() + " records.");
        }
        return List.copyOf(outcomes);
    }
}
