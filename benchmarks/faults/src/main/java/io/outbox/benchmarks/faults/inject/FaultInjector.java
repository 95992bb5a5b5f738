package io.outbox.benchmarks.faults.inject;

import static java.util.Objects.requireNonNull;

import io.outbox.benchmarks.faults.check.FaultTimeline;
import io.outbox.benchmarks.faults.cluster.ApplicationProcess;
import io.outbox.benchmarks.faults.cluster.Cluster;
import io.outbox.testservers.TcpProxy;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.random.RandomGenerator;

/** Injects faults. They can overlap, except that those with the same target run sequentially. Thread-safe. */
final class FaultInjector {
    /** Each deployed relay gets one value of each setting, or its default. */
    private static final Map<String, List<String>> DEPLOYMENT_SETTINGS = new TreeMap<>(Map.of(
            "outbox.relay.workers", List.of("1", "5"),
            "outbox.relay.batch-size", List.of("100", "1000"),
            "outbox.relay.batch-bytes", List.of("65536"),
            "outbox.relay.poll-interval", List.of("30ms", "300ms"),
            "outbox.listeners.workers", List.of("2", "4"),
            "outbox.listeners.batch-size", List.of("10", "500"),
            "outbox.retention", List.of("0", "1h")));

    private final Cluster cluster;
    private final LongTransactions transactions;
    private final RandomGenerator deploymentRandom;
    private final Map<List<?>, Lock> locksByTarget = new ConcurrentHashMap<>();

    FaultInjector(Cluster cluster, long seed) {
        this.cluster = cluster;
        this.transactions = new LongTransactions(cluster, seed);
        this.deploymentRandom = new SplittableRandom(seed);
    }

    /** Waits for the target of {@code fault}, and returns when the fault has been reverted. */
    FaultTimeline.Interval inject(Fault fault, Runnable onStart) throws IOException, InterruptedException {
        Lock lock = acquireLock(fault.type().target, fault.targetIndex());
        try {
            long startMillis = System.currentTimeMillis();
            onStart.run();
            applyAndRevert(fault);
            return new FaultTimeline.Interval(startMillis, System.currentTimeMillis());
        } finally {
            lock.unlock();
        }
    }

    private void applyAndRevert(Fault fault) throws IOException, InterruptedException {
        Duration duration = fault.duration();
        switch (fault.type()) {
            case KILL_RELAY, KILL_WRITER -> {
                getProcess(fault).kill();
                getProcess(fault).start();
            }
            case SUSPEND_RELAY, SUSPEND_RELAY_PAST_TAKEOVER -> {
                getProcess(fault).sendSignal("STOP");
                Thread.sleep(duration);
                getProcess(fault).sendSignal("CONT");
            }
            case RESET_RELAY_DATABASE_CONNECTIONS, RESET_WRITER_DATABASE_CONNECTIONS ->
                getProcess(fault).getDatabaseProxy().resetConnections();
            case STALL_RELAY_DATABASE_CONNECTIONS ->
                stallProxy(getProcess(fault).getDatabaseProxy(), duration);
            case ROLLING_DEPLOYMENT -> redeployRelays();
            case CRASH_DATABASE -> cluster.getDatabase().crashAndRestart();
            case PROMOTE_STANDBY -> cluster.getDatabase().failOver(duration);
            case RESTART_BROKER -> {
                cluster.getKafka().kill();
                Thread.sleep(duration);
                cluster.getKafka().restart();
            }
            case RESET_BROKER_CONNECTIONS -> cluster.getKafka().proxy(0).resetConnections();
            case STALL_BROKER_CONNECTIONS -> stallProxy(cluster.getKafka().proxy(0), duration);
            case REJECT_RECORDS -> new RecordRejection(cluster).inject(duration);
            case OLD_SNAPSHOT -> transactions.holdSnapshot(duration);
            case LATE_COMMIT -> transactions.commitLate(duration);
            default -> {
                String command = requireNonNull(fault.type().callFault)
                        .toCommand(fault.type().getDestination(), Instant.now().plus(duration));
                cluster.getRelays().forEach(relay -> relay.sendCommand(command));
                Thread.sleep(duration);
            }
        }
    }

    /** Restarts each relay gracefully with settings of its own. */
    private void redeployRelays() throws IOException, InterruptedException {
        for (int index = 0; index < Cluster.RELAY_COUNT; index++) {
            List<String> settings = new ArrayList<>();
            DEPLOYMENT_SETTINGS.forEach((name, values) -> {
                int valueIndex = deploymentRandom.nextInt(values.size() + 1);
                if (valueIndex < values.size()) {
                    settings.add("--" + name + "=" + values.get(valueIndex));
                }
            });
            Lock lock = acquireLock(FaultType.Target.RELAY, index);
            try {
                ApplicationProcess relay = cluster.getRelays().get(index);
                Duration shutdownTime = relay.stop();
                FaultScheduler.printLine("  " + relay + " shut down in " + shutdownTime.toMillis()
                        + " ms, and restarts with " + settings);
                relay.setSettings(settings);
                relay.start();
            } finally {
                lock.unlock();
            }
        }
    }

    private Lock acquireLock(FaultType.Target target, int index) throws InterruptedException {
        Lock lock = locksByTarget.computeIfAbsent(List.of(target, index), _ -> new ReentrantLock(true));
        lock.lockInterruptibly();
        return lock;
    }

    private ApplicationProcess getProcess(Fault fault) {
        return (fault.type().target == FaultType.Target.RELAY ? cluster.getRelays() : cluster.getWriters())
                .get(fault.targetIndex());
    }

    /** The bytes that were sent during the stall arrive afterwards, possibly behind what another relay has sent since. */
    private static void stallProxy(TcpProxy proxy, Duration duration) throws InterruptedException {
        proxy.stall();
        Thread.sleep(duration);
        proxy.resume();
    }
}
