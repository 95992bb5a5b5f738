package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.observability.CompositeOutboxObserver;
import io.outbox.jdbc.internal.observability.RateLimiter;
import io.outbox.jdbc.internal.store.EventRowStore;
import io.outbox.jdbc.internal.store.HeldEventStore;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.sink.OutboxRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Reports rounds to the log and the observers. The id of every dead event is logged, and a flood is summarised. */
final class RoundReporter {

    private static final Logger log = LoggerFactory.getLogger(RoundReporter.class);
    private static final Duration LOG_PERIOD = Duration.ofSeconds(30);
    private static final int MAX_IDS_PER_LINE = 200;

    private final String subscription;
    private final CompositeOutboxObserver observers;
    private final RateLimiter delaySampler;
    private final RateLimiter heldLogLimiter;
    private final RateLimiter deadLogLimiter;
    private final RateLimiter summaryLimiter;
    private final List<String> unloggedDeadIds = new ArrayList<>();
    private int unloggedHeldCount;

    RoundReporter(String subscription, CompositeOutboxObserver observers, LongSupplier nanoClock) {
        this.subscription = subscription;
        this.observers = observers;
        delaySampler = new RateLimiter(1, Duration.ofMillis(100), nanoClock);
        heldLogLimiter = new RateLimiter(1, LOG_PERIOD, nanoClock);
        deadLogLimiter = new RateLimiter(10, LOG_PERIOD, nanoClock);
        summaryLimiter = new RateLimiter(1, Duration.ofSeconds(1), nanoClock);
    }

    /** Reads the age of some rounds' first event, which spares every other event a column. Returns the report to make after the commit. */
    Optional<Runnable> sampleDelay(EventRowStore table, List<StoredEvent> delivered) {
        if (observers.isEmpty() || delivered.isEmpty() || !delaySampler.tryAcquire()) {
            return Optional.empty();
        }
        Duration delay = table.readAge(delivered.getFirst());
        return Optional.of(() -> observers.onDeliveryDelay(subscription, delay));
    }

    void reportRound(RoundResult result, Duration duration) {
        observers.onRound(
                subscription, result.deliveredCount(), result.failures().size(), duration);
        result.failures().forEach(this::logFailure);
    }

    private synchronized void logFailure(HeldEventStore.RetryState failure) {
        OutboxRecord record = failure.event().record();
        if (failure.delay() == null) {
            if (deadLogLimiter.tryAcquire()) {
                log.error(
                        "Event is dead after {} attempts (id={}, topic={}, subscription={}). Later events with the same"
                                + " key are held until it is retried or discarded. Cause: {}",
                        failure.attempts(),
                        record.id(),
                        record.topic(),
                        subscription,
                        failure.error());
            } else if (unloggedDeadIds.add(record.id()) && unloggedDeadIds.size() == MAX_IDS_PER_LINE) {
                logDeadSummary();
            }
        } else if (failure.attempts() + failure.blockedCount() == 1) {
            boolean warn = heldLogLimiter.tryAcquire();
            log.atLevel(warn ? Level.WARN : Level.DEBUG)
                    .log(
                            "Delivery failed (id={}, topic={}, subscription={}); retrying in {} ms. Later events with the"
                                    + " same key are held{}. Cause: {}",
                            record.id(),
                            record.topic(),
                            subscription,
                            failure.delay().toMillis(),
                            unloggedHeldCount == 0
                                    ? ""
                                    : ", as were " + unloggedHeldCount + " other keys since the last warning",
                            failure.error());
            unloggedHeldCount = warn ? 0 : unloggedHeldCount + 1;
        }
    }

    synchronized void flush(boolean force) {
        if (!unloggedDeadIds.isEmpty() && (force || summaryLimiter.tryAcquire())) {
            logDeadSummary();
        }
    }

    private void logDeadSummary() {
        log.error(
                "{} more events are dead (subscription={}); OutboxAdmin.dead lists their causes. Ids: {}",
                unloggedDeadIds.size(),
                subscription,
                String.join(" ", unloggedDeadIds));
        unloggedDeadIds.clear();
    }
}
