package io.outbox.jdbc.internal.relay;

import io.outbox.OutboxException;
import io.outbox.jdbc.internal.delivery.RoundExecutor;
import io.outbox.jdbc.internal.delivery.SubscriptionContext;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.SerializedEvent;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The relay of one outbox in this process. It can be started and stopped any number of times. Thread-safe. */
public final class Relay {

    private final SubscriptionContext brokerContext;
    private final int listenerWorkerCount;
    private final boolean alwaysRuns;
    private final Supplier<RoutingTable> routingTable;
    private final List<RoundExecutor> executors = new CopyOnWriteArrayList<>();
    private final List<PeriodicTask> tasks = new CopyOnWriteArrayList<>();
    private final List<PeriodicTask> maintenanceTasks = new CopyOnWriteArrayList<>();
    private final AtomicBoolean stopping;

    private boolean started;
    private boolean disabled;
    private volatile @Nullable RunningRelay running;

    /**
     * @param stopping the flag that {@code brokerContext} reads
     * @param alwaysRuns if false, threads start only after a subscription or periodic task has been added
     */
    public Relay(
            SubscriptionContext brokerContext,
            AtomicBoolean stopping,
            int listenerWorkerCount,
            boolean alwaysRuns,
            Supplier<RoutingTable> routingTable) {
        this.brokerContext = brokerContext;
        this.stopping = stopping;
        this.listenerWorkerCount = listenerWorkerCount;
        this.alwaysRuns = alwaysRuns;
        this.routingTable = routingTable;
    }

    public synchronized void addSubscription(RoundExecutor executor) {
        RoutingTable.Subscription subscription = executor.getContext().subscription();
        if (listSubscriptions().stream().anyMatch(other -> other.id() == subscription.id())) {
            throw new IllegalArgumentException("This outbox already serves " + subscription.name()
                    + ". Pass all listeners of a group to one call of listen, or use another group.");
        }
        executors.add(executor);
        if (running != null) {
            running.addSubscription(executor);
        } else if (started) {
            start();
        }
    }

    public synchronized void addTask(PeriodicTask task) {
        tasks.add(task);
        if (running != null) {
            running.addTask(task);
        } else if (started) {
            start();
        }
    }

    /** Adds a task for later starts. Unlike {@link #addTask}, it does not by itself make the relay run. */
    public void addMaintenanceTask(PeriodicTask task) {
        maintenanceTasks.add(task);
    }

    /** Returns the subscriptions that this relay serves while it runs. */
    public List<RoutingTable.Subscription> listSubscriptions() {
        return executors.stream()
                .map(executor -> executor.getContext().subscription())
                .toList();
    }

    public synchronized void start() {
        started = true;
        if (running == null && !disabled && (alwaysRuns || !executors.isEmpty() || !tasks.isEmpty())) {
            stopping.set(false);
            RunningRelay relay = new RunningRelay(brokerContext, listenerWorkerCount);
            executors.forEach(relay::addSubscription);
            // Before the first poll, so that every commit is found by either the poll or its own wake-up.
            running = relay;
            relay.start(brokerContext);
            tasks.forEach(relay::addTask);
            maintenanceTasks.forEach(relay::addTask);
        }
    }

    public synchronized void stop() {
        started = false;
        RunningRelay relay = running;
        if (relay != null) {
            running = null;
            stopping.set(true);
            relay.stop();
        }
    }

    public boolean isRunning() {
        return running != null;
    }

    /** Stops the threads permanently. The caller can then run the executors and tasks itself. */
    public synchronized void disable() {
        stop();
        stopping.set(false);
        disabled = true;
    }

    public List<RoundExecutor> getExecutors() {
        return List.copyOf(executors);
    }

    public List<PeriodicTask> getTasks() {
        return List.copyOf(tasks);
    }

    /** Returns the cause for each subscription or periodic task that is failing. */
    public Map<String, String> getOutages() {
        RunningRelay relay = running;
        return relay == null ? Map.of() : relay.outages.getOutages();
    }

    /** Runs {@code work}, which uses one connection, within the relay's limit on connections. */
    public <T> T withConnection(Supplier<T> work) {
        RunningRelay relay = running;
        try {
            return relay == null ? work.get() : relay.withConnection(work);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new OutboxException("Interrupted while waiting for a connection.", e);
        }
    }

    /** Returns a callback to run after the commit. It wakes the subscriptions and counts, and does not keep {@code events}. */
    public Runnable createCommitCallback(List<SerializedEvent> events) {
        RoutingTable routes = routingTable.get();
        Map<String, Integer> countByTopic = new HashMap<>();
        events.forEach(event -> countByTopic.merge(event.topic(), 1, Integer::sum));
        boolean anyIsDue = events.stream().anyMatch(event -> event.dueAt() == null);
        return () -> {
            RunningRelay relay = running;
            if (relay != null && anyIsDue) {
                for (SubscriptionScheduler scheduler : relay.schedulers) {
                    if (countByTopic.keySet().stream()
                            .anyMatch(topic -> routes.subscribesTo(scheduler.getSubscription(), topic))) {
                        scheduler.onCommit();
                    }
                }
            }
            if (!brokerContext.observers().isEmpty()) {
                countByTopic.forEach((topic, count) -> routes.subscriptions().stream()
                        .filter(subscription -> routes.subscribesTo(subscription, topic))
                        .forEach(subscription -> brokerContext.observers().onPublished(subscription.name(), count)));
            }
        };
    }
}
