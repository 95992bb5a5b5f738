package io.outbox.jdbc.internal.relay;

import io.outbox.jdbc.internal.delivery.DeliveryStrategy;
import io.outbox.jdbc.internal.delivery.EventSource;
import io.outbox.jdbc.internal.delivery.RoundExecutor;
import io.outbox.jdbc.internal.delivery.RoundResult;
import io.outbox.jdbc.spi.RoutingTable;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Runs the rounds of one subscription on a worker pool, as its {@link RoundSchedule} says, and backs off in an outage. */
final class SubscriptionScheduler {

    /** A destination without a probe shows its recovery only by a delivery. This exceeds a blocked event's retry delay. */
    private static final Duration OUTAGE_EXPIRY = Duration.ofSeconds(30);

    /** Without a probe, each try is also the only chance for an event that does not share the failure. */
    private static final Duration MAX_LISTENER_BACKOFF = Duration.ofSeconds(1);

    private final RoundExecutor executor;
    private final DeliveryStrategy strategy;
    private final RoutingTable.Subscription subscription;
    private final WorkerPool workers;
    private final DeliveryCounters counters;
    private final Runnable onIdle;
    private final OutageTracker.Task database;
    private final OutageTracker.Task destination;
    private final RoundSchedule schedule;
    private final long originNanos = System.nanoTime();
    private final LongAdder commitCount = new LongAdder();

    private volatile boolean commitIsPending;
    private @Nullable Future<?> pendingTask;
    private long pendingTaskTime = RoundSchedule.NEVER;
    private long pendingTaskNumber;
    private boolean needsProbe;
    private boolean probeIsRunning;
    private long outageExpiry;

    SubscriptionScheduler(
            RoundExecutor executor,
            WorkerPool workers,
            OutageTracker outages,
            DeliveryCounters counters,
            Runnable onIdle) {
        this.executor = executor;
        this.workers = workers;
        this.counters = counters;
        this.onIdle = onIdle;
        strategy = executor.getStrategy();
        subscription = executor.getContext().subscription();
        database = outages.createTask(subscription.name(), OutageTracker.MAX_DELAY);
        destination = outages.createTask(
                subscription.name(), strategy.needsProbe(false) ? OutageTracker.MAX_DELAY : MAX_LISTENER_BACKOFF);
        schedule = new RoundSchedule(executor.getContext().settings().workers());
        needsProbe = strategy.needsProbe(true);
        workers.addSubscription();
    }

    RoutingTable.Subscription getSubscription() {
        return subscription;
    }

    /** Every commit of the application calls this, so it takes the lock only once for each round. */
    void onCommit() {
        commitCount.increment();
        if (!commitIsPending) {
            synchronized (this) {
                commitIsPending = true;
                schedule.onCommit(getNow());
                scheduleNextTask();
            }
        }
    }

    synchronized void onHeldWork() {
        schedule.onPoll(getNow(), false, true);
        scheduleNextTask();
    }

    synchronized void onPoll(boolean hasQueued, boolean hasDueHeld) {
        long now = getNow();
        schedule.onPoll(now, hasQueued, hasDueHeld);
        if (!hasQueued && !hasDueHeld && !needsProbe && now >= outageExpiry) {
            destination.recordSuccess();
        }
        scheduleNextTask();
    }

    /** Keeps at most one task in the pool's queue, so that subscriptions take turns. */
    synchronized void scheduleNextTask() {
        long time = needsProbe
                ? (probeIsRunning ? RoundSchedule.NEVER : schedule.getSuspendedUntil())
                : getStartTime(selectSource());
        if (time < pendingTaskTime) {
            if (pendingTask != null) {
                pendingTask.cancel(false);
            }
            long taskNumber = ++pendingTaskNumber;
            pendingTaskTime = time;
            pendingTask = workers.schedule(() -> runTask(taskNumber), time - getNow());
        }
    }

    private EventSource selectSource() {
        return getStartTime(EventSource.HELD) <= getStartTime(EventSource.QUEUE) ? EventSource.HELD : EventSource.QUEUE;
    }

    private long getStartTime(EventSource source) {
        return schedule.isRoundRunning() && !workers.hasSpareWorker()
                ? RoundSchedule.NEVER
                : schedule.getStartTime(source, strategy.isSingleThreaded());
    }

    private void runTask(long taskNumber) {
        Runnable task = () -> {};
        synchronized (this) {
            if (taskNumber != pendingTaskNumber || isStopping()) {
                return;
            }
            pendingTask = null;
            pendingTaskTime = RoundSchedule.NEVER;
            long now = getNow();
            EventSource source = selectSource();
            if (needsProbe && !probeIsRunning && schedule.getSuspendedUntil() <= now) {
                probeIsRunning = true;
                WorkerPool.Assignment assignment = workers.assignWorker();
                task = () -> probeDestination(assignment);
            } else if (!needsProbe && getStartTime(source) <= now) {
                schedule.onRoundStart(source, now);
                commitIsPending &= source == EventSource.HELD;
                WorkerPool.Assignment assignment = workers.assignWorker();
                task = () -> runRound(source, assignment);
            }
            scheduleNextTask();
        }
        task.run();
    }

    private void runRound(EventSource source, WorkerPool.Assignment assignment) {
        RoundResult result = RoundResult.RETRY_IMMEDIATELY;
        Duration backoff = Duration.ZERO;
        try {
            assignment.acquireConnection();
            if (!isStopping()) {
                result = executor.executeRound(source, () -> {
                    if (assignment.abandon()) {
                        onRoundEnd(source, RoundResult.RETRY_IMMEDIATELY, Duration.ZERO);
                    }
                });
                counters.add(subscription.id(), result.deliveredCount());
                database.recordSuccess();
            }
        } catch (Throwable failure) {
            // Even after running out of memory, a relay that retries is better than one that has silently ended.
            backoff = isStopping() ? backoff : database.recordFailure(failure);
        } finally {
            if (assignment.finish()) {
                onRoundEnd(source, result, backoff);
            }
        }
    }

    private synchronized void onRoundEnd(EventSource source, RoundResult result, Duration databaseBackoff) {
        long now = getNow();
        if (source == EventSource.HELD) {
            schedule.onHeldRoundEnd(now, result);
        } else if (schedule.onQueueRoundEnd(now, result, commitCount.sum())) {
            onIdle.run();
        }
        if (databaseBackoff.isPositive()) {
            schedule.suspendUntil(now + databaseBackoff.toNanos());
        }
        // A listener that has also delivered an event is available, however its other events have failed.
        if (result.outage() != null && (strategy.needsProbe(false) || result.deliveredCount() == 0)) {
            Duration backoff = recordOutage(result.outage());
            boolean wasHeld = !result.failures().isEmpty();
            outageExpiry = wasHeld ? now + OUTAGE_EXPIRY.toNanos() : now;
            // A held event has a back-off of its own, and one that always fails like an outage must not delay other
            // keys.
            if (source == EventSource.QUEUE || !wasHeld) {
                needsProbe = strategy.needsProbe(false);
                schedule.suspendUntil(now + backoff.toNanos());
            }
        } else if (!needsProbe
                && (result.deliveredCount() > 0 || (strategy.needsProbe(false) && result.movedCount() > 0))) {
            destination.recordSuccess();
        }
        scheduleNextTask();
    }

    private void probeDestination(WorkerPool.Assignment assignment) {
        String error = "The probe failed.";
        try {
            error = executor.probeDestination(() -> {
                if (assignment.abandon()) {
                    onProbeEnd("The sink's probe timed out, and is still running.");
                }
            });
        } finally {
            if (assignment.finish()) {
                onProbeEnd(error);
            }
        }
    }

    private synchronized void onProbeEnd(@Nullable String error) {
        probeIsRunning = false;
        needsProbe = error != null;
        if (error != null && !isStopping()) {
            schedule.suspendUntil(getNow() + recordOutage(error).toNanos());
        }
        scheduleNextTask();
    }

    private Duration recordOutage(String error) {
        return destination.recordFailure("The destination of subscription \"" + subscription.name() + "\"", error);
    }

    private boolean isStopping() {
        return executor.getContext().stopping().getAsBoolean();
    }

    private long getNow() {
        return System.nanoTime() - originNanos;
    }
}
