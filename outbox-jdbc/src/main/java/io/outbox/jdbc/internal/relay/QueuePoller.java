package io.outbox.jdbc.internal.relay;

import io.outbox.jdbc.internal.delivery.SubscriptionContext;
import io.outbox.jdbc.internal.observability.RateLimiter;
import io.outbox.jdbc.internal.store.QueueStore;
import io.outbox.jdbc.internal.store.RequeueStore;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the work that no commit in this process has announced, for all subscriptions in one query, and moves due delayed
 * events into the queue.
 */
final class QueuePoller {

    private static final Logger log = LoggerFactory.getLogger(QueuePoller.class);
    private static final Duration MIN_POLL_INTERVAL = Duration.ofMillis(12);
    private static final Duration UNROUTABLE_DELAY = Duration.ofSeconds(10);

    private final SubscriptionContext context;
    private final List<SubscriptionScheduler> schedulers;
    private final RateLimiter scanOptimization = new RateLimiter(1, Duration.ofMillis(70), System::nanoTime);
    private final RateLimiter scanVerification = new RateLimiter(1, Duration.ofMinutes(1), System::nanoTime);
    private final RateLimiter unroutableLog = new RateLimiter(1, Duration.ofMinutes(10), System::nanoTime);
    private final Semaphore wakeUps = new Semaphore(0);
    private Duration interval = MIN_POLL_INTERVAL;

    QueuePoller(SubscriptionContext context, List<SubscriptionScheduler> schedulers) {
        this.context = context;
        this.schedulers = schedulers;
    }

    /** Shortens the interval, because more events are likely soon. */
    void wakeUp() {
        wakeUps.release();
    }

    /** Returns whether to poll again at once. */
    boolean poll() {
        List<SubscriptionScheduler> polled = List.copyOf(schedulers);
        Set<Integer> ids = polled.stream()
                .map(scheduler -> scheduler.getSubscription().id())
                .collect(Collectors.toSet());
        QueueStore queue = context.store().queue();
        if (scanVerification.tryAcquire()) {
            context.transactions().executePipelined(() -> {
                queue.verifyScans(ids);
                return true;
            });
        }
        QueueStore.PollResult result =
                context.transactions().executePipelined(() -> queue.poll(ids, scanOptimization.tryAcquire()));
        for (SubscriptionScheduler scheduler : polled) {
            int id = scheduler.getSubscription().id();
            scheduler.onPoll(result.queued().contains(id), result.heldDue().contains(id));
        }
        return result.delayedDue() && releaseDelayedEvents();
    }

    /** Waits for an interval that doubles up to {@code outbox.relay.poll-interval} while nothing wakes the poller. */
    void awaitNextPoll() throws InterruptedException {
        Duration maxInterval = context.settings().pollInterval();
        interval = Collections.min(List.of(interval, maxInterval));
        if (wakeUps.tryAcquire(interval.toNanos(), TimeUnit.NANOSECONDS)) {
            Thread.sleep(Collections.min(List.of(MIN_POLL_INTERVAL, maxInterval)));
            wakeUps.drainPermits();
            interval = MIN_POLL_INTERVAL;
        } else {
            interval = interval.multipliedBy(2);
        }
    }

    /** Returns whether more may be due. */
    private boolean releaseDelayedEvents() {
        RequeueStore.BatchLimit limit = new RequeueStore.BatchLimit(
                context.settings().batchSize(), context.settings().batchBytes());
        RequeueStore.ReleaseResult released = context.transactions()
                .execute(() -> context.store().requeue().releaseDueEvents(limit, UNROUTABLE_DELAY));
        if (released.postponed() > 0 && unroutableLog.tryAcquire()) {
            log.warn(
                    "Postponed {} delayed events by {} s: their topic is in outbox.local-topics and has no listener.",
                    released.postponed(),
                    UNROUTABLE_DELAY.toSeconds());
        }
        return released.events() + released.postponed() > 0;
    }
}
