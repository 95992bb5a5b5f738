package io.outbox.jdbc.internal.relay;

import io.outbox.jdbc.internal.delivery.RoundExecutor;
import io.outbox.jdbc.internal.delivery.SubscriptionContext;
import io.outbox.jdbc.spi.RoutingTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * The threads of a relay between one start and the next stop. Rounds run on two bounded pools, and everything else on
 * virtual threads, so the thread count depends neither on the subscriptions nor on the idle outboxes of a process.
 */
final class RunningRelay {

    /** The time for running rounds to finish, so that an orderly shutdown repeats no events. */
    private static final Duration GRACE_PERIOD = Duration.ofSeconds(2);

    private static final Duration WATCHDOG_INTERVAL = Duration.ofMillis(200);

    final List<SubscriptionScheduler> schedulers = new CopyOnWriteArrayList<>();
    final OutageTracker outages = new OutageTracker(System::nanoTime);

    private final List<RoundExecutor> executors = new CopyOnWriteArrayList<>();
    private final List<Thread> taskThreads = new ArrayList<>();
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final DeliveryCounters counters = new DeliveryCounters();
    private final int listenerWorkerCount;
    private final ConnectionLimiter connections;
    private final ConnectionLimiter.Quota taskConnections;
    private final ConnectionLimiter.Quota pollerConnections;
    private final WorkerPool sinkWorkers;
    private final WorkerPool listenerWorkers;
    private final QueuePoller poller;

    RunningRelay(SubscriptionContext context, int listenerWorkerCount) {
        this.listenerWorkerCount = listenerWorkerCount;
        connections = new ConnectionLimiter(context.settings().workers());
        taskConnections = connections.createQuota();
        pollerConnections = connections.createQuota();
        sinkWorkers = new WorkerPool("sink", context.settings().workers(), connections.createQuota());
        listenerWorkers = new WorkerPool("listener", listenerWorkerCount, connections.createQuota());
        poller = new QueuePoller(context, schedulers);
    }

    void start(SubscriptionContext context) {
        KeepAliveThread.acquire();
        startLoop("poller", () -> {
            if (!pollerConnections.withConnection(poller::poll)) {
                return poller::awaitNextPoll;
            }
            return () -> {};
        });
        startLoop("watchdog", () -> {
            executors.forEach(RoundExecutor::checkDeadlines);
            return () -> sleep(WATCHDOG_INTERVAL);
        });
        MaintenanceTasks.createAll(context, counters).forEach(this::addTask);
    }

    void addSubscription(RoundExecutor executor) {
        boolean isListener = executor.getContext().subscription().kind() == RoutingTable.Kind.LISTENER;
        if (isListener) {
            connections.reserveForListeners(listenerWorkerCount);
        }
        SubscriptionScheduler scheduler = new SubscriptionScheduler(
                executor, isListener ? listenerWorkers : sinkWorkers, outages, counters, poller::wakeUp);
        executor.getStrategy().setHeldWorkListener(scheduler::onHeldWork);
        executors.add(executor);
        schedulers.add(scheduler);
        scheduler.scheduleNextTask();
        poller.wakeUp();
    }

    void addTask(PeriodicTask task) {
        startLoop(task.name(), () -> {
            boolean hasMore = taskConnections.withConnection(
                    () -> isRunning() && task.step().getAsBoolean());
            return () -> sleep(hasMore ? Duration.ZERO : task.delay());
        });
    }

    /** Without listeners the relay's limit leaves room in the pool, and has no reserve for {@code work} to use. */
    <T> T withConnection(Supplier<T> work) throws InterruptedException {
        return connections.hasListeners() ? connections.createQuota().withConnection(work) : work.get();
    }

    /** @param step returns the wait that follows it */
    private void startLoop(String name, Callable<Wait> step) {
        OutageTracker.Task state = outages.createTask(name, OutageTracker.MAX_DELAY);
        taskThreads.add(Thread.ofVirtual()
                .name("outbox-" + name)
                .inheritInheritableThreadLocals(false)
                .start(() -> {
                    while (isRunning()) {
                        Wait wait;
                        try {
                            wait = step.call();
                            state.recordSuccess();
                        } catch (Throwable failure) {
                            Duration backoff = isRunning() ? state.recordFailure(failure) : Duration.ZERO;
                            wait = () -> sleep(backoff);
                        }
                        try {
                            wait.await();
                        } catch (InterruptedException _) {
                            // Only the stop flag ends the loop.
                        }
                    }
                }));
    }

    private boolean isRunning() {
        return stopped.getCount() > 0;
    }

    private void sleep(Duration duration) throws InterruptedException {
        var _ = stopped.await(duration.toNanos(), TimeUnit.NANOSECONDS);
    }

    void stop() {
        stopped.countDown();
        poller.wakeUp();
        List<Thread> threads = new ArrayList<>(taskThreads);
        threads.addAll(sinkWorkers.shutDown());
        threads.addAll(listenerWorkers.shutDown());
        try {
            joinAll(threads);
            threads.forEach(Thread::interrupt);
            joinAll(threads);
        } catch (InterruptedException _) {
            threads.forEach(Thread::interrupt);
            Thread.currentThread().interrupt();
        } finally {
            executors.forEach(executor -> executor.getStrategy().stop());
            executors.forEach(RoundExecutor::checkDeadlines);
            KeepAliveThread.release();
        }
    }

    private static void joinAll(List<Thread> threads) throws InterruptedException {
        long deadline = System.nanoTime() + GRACE_PERIOD.toNanos();
        for (Thread thread : threads) {
            if (thread.isAlive()) {
                thread.join(Duration.ofNanos(deadline - System.nanoTime()));
            }
        }
    }

    private interface Wait {
        void await() throws InterruptedException;
    }
}
