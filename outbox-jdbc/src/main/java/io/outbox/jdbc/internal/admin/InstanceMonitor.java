package io.outbox.jdbc.internal.admin;

import io.outbox.jdbc.internal.relay.PeriodicTask;
import io.outbox.jdbc.internal.relay.Relay;
import io.outbox.jdbc.internal.store.JdbcMonitoringStore;
import io.outbox.jdbc.internal.store.JdbcMonitoringStore.Instance;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.SqlExceptions;
import io.outbox.jdbc.spi.TransactionRunner;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes this instance's heartbeat, applies changes to the stored policy, and reports stalls. Thread-safe. */
public final class InstanceMonitor {

    private static final Logger log = LoggerFactory.getLogger(InstanceMonitor.class);

    private static final String STALL_CHECK = "stall-check";
    private static final Duration REFRESH_INTERVAL = Duration.ofSeconds(1);
    private static final Duration HEARTBEAT_INTERVAL = Instance.HEARTBEAT_TIMEOUT.dividedBy(3);
    private static final Duration STATE_CHANGE_TIMEOUT = Duration.ofSeconds(2);

    private final long instanceId = new SecureRandom().nextLong();
    private final JdbcMonitoringStore monitoring;
    private final TransactionRunner transactions;
    private final SubscriptionRegistry subscriptions;
    private final PolicyRegistry policy;
    private final Relay relay;
    private final StallDetector detector;
    private final ReentrantLock heartbeatLock = new ReentrantLock();
    private @Nullable Instance lastHeartbeat;
    private long lastHeartbeatNanos;
    private volatile Map<String, String> stalls = Map.of();

    public InstanceMonitor(
            OutboxStore store,
            TransactionRunner transactions,
            SubscriptionRegistry subscriptions,
            PolicyRegistry policy,
            Relay relay) {
        this.monitoring = new JdbcMonitoringStore(store.sql());
        this.transactions = transactions;
        this.subscriptions = subscriptions;
        this.policy = policy;
        this.relay = relay;
        this.detector = new StallDetector(store);
    }

    public List<PeriodicTask> createTasks() {
        Duration stallCheckInterval =
                Duration.ofSeconds(Math.clamp(policy.get().getSinkTimeout().toSeconds(), 1, 10));
        return List.of(
                createTask("policy-refresh", REFRESH_INTERVAL, () -> transactions.execute(policy::refresh)),
                createTask("heartbeat", REFRESH_INTERVAL, this::saveHeartbeatIfDue),
                createTask(STALL_CHECK, stallCheckInterval, this::checkStalls));
    }

    private static PeriodicTask createTask(String name, Duration delay, Runnable step) {
        return new PeriodicTask(name, delay, () -> {
            step.run();
            return false;
        });
    }

    /** Returns the result of the last check. */
    public Map<String, String> getStalls() {
        return stalls;
    }

    /** For the status query, which is the only check in a process that runs no relay. */
    public void refreshStalls() {
        try {
            checkStalls();
        } catch (RuntimeException e) {
            updateStalls(Map.of(STALL_CHECK, SqlExceptions.getFirstLine(e)));
        }
    }

    private void checkStalls() {
        List<RoutingTable.Subscription> served = relay.isRunning() ? relay.listSubscriptions() : List.of();
        updateStalls(transactions.execute(() -> {
            policy.refresh();
            RoutingTable routes = subscriptions.read(transactions.connection());
            Map<String, String> found = detector.findStalls(routes, policy.get().takeoverTime());
            Set<Integer> storedIds = routes.subscriptions().stream()
                    .map(RoutingTable.Subscription::id)
                    .collect(Collectors.toSet());
            served.stream()
                    .filter(subscription -> !storedIds.contains(subscription.id()))
                    .forEach(
                            subscription -> found.put(
                                    subscription.name(),
                                    "The subscription was removed after this instance registered its listener. Restart the instance to subscribe again."));
            return found;
        }));
    }

    private synchronized void updateStalls(Map<String, String> found) {
        Map<String, String> outages = relay.getOutages();
        found.forEach((name, cause) -> {
            // The relay has already logged an outage.
            if (!stalls.containsKey(name) && !outages.containsKey(name)) {
                log.warn("{} is stalled. {}", name, cause);
            }
        });
        stalls.keySet().stream()
                .filter(name -> !found.containsKey(name))
                .forEach(name -> log.info("{} is no longer stalled.", name));
        stalls = found;
    }

    /** Stores a start, a stop or a new listener at once. It neither fails nor blocks for long if the database is down. */
    public void reportStateChange() {
        Thread writer = Thread.ofVirtual().name("outbox-heartbeat").start(() -> {
            try {
                relay.withConnection(this::saveHeartbeatIfDue);
            } catch (RuntimeException e) {
                log.debug("Cannot store the heartbeat; the periodic task retries, or the heartbeat expires", e);
            }
        });
        try {
            writer.join(STATE_CHANGE_TIMEOUT);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns whether it wrote. An idle relay updates one row per {@link #HEARTBEAT_INTERVAL}, whatever it serves. */
    private boolean saveHeartbeatIfDue() {
        heartbeatLock.lock();
        try {
            Instance previous = lastHeartbeat;
            if (!relay.isRunning() && (previous == null || previous.stopped())) {
                return false;
            }
            Instance heartbeat = createHeartbeat();
            if (heartbeat.equals(previous) && System.nanoTime() - lastHeartbeatNanos < HEARTBEAT_INTERVAL.toNanos()) {
                return false;
            }
            transactions.run(() -> monitoring.saveHeartbeat(heartbeat));
            lastHeartbeat = heartbeat;
            lastHeartbeatNanos = System.nanoTime();
            if (previous == null) {
                deleteSupersededInstances();
            }
            return true;
        } finally {
            heartbeatLock.unlock();
        }
    }

    private Instance createHeartbeat() {
        Map<String, String> problems = new TreeMap<>(stalls);
        problems.putAll(relay.getOutages());
        return new Instance(
                instanceId,
                ProcessName.VALUE,
                relay.listSubscriptions().stream()
                        .map(RoutingTable.Subscription::id)
                        .collect(Collectors.toSet()),
                PolicyRegistry.describe(policy.get()).toString(),
                problems,
                !relay.isRunning(),
                Duration.ZERO);
    }

    /** Keeps a terminated instance only while it is the last one to have served some subscription. */
    private void deleteSupersededInstances() {
        Set<Integer> servedLater = new HashSet<>();
        for (Instance instance : transactions.execute(monitoring::listInstances)) {
            if (!servedLater.addAll(instance.subscriptionIds()) && !instance.isLive()) {
                transactions.run(() -> monitoring.deleteInstance(instance.id()));
            }
        }
    }

    /** Initialised on first use, because resolving the host name can block. */
    private static final class ProcessName {
        static final String VALUE = ProcessHandle.current().pid() + "@" + resolveHostName();

        private static String resolveHostName() {
            try {
                return InetAddress.getLocalHost().getHostName();
            } catch (UnknownHostException _) {
                return "unknown-host";
            }
        }
    }
}
