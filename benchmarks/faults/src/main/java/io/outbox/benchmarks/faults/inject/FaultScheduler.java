package io.outbox.benchmarks.faults.inject;

import io.outbox.benchmarks.faults.check.DeliveryReport;
import io.outbox.benchmarks.faults.check.FaultTimeline;
import io.outbox.benchmarks.faults.cluster.Cluster;
import io.outbox.benchmarks.faults.cluster.QueueMonitor;
import io.outbox.testservers.Product;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Injects the planned faults in bursts. After each burst no fault is active until the relays have recovered, which keeps
 * the backlog small and exposes a key that stays stalled.
 */
public final class FaultScheduler {
    private static final int BURST_SIZE = 30;
    private static final Duration DEAD_EVENT_TIMEOUT = Duration.ofSeconds(15);

    /** Longer than the bound, so that the checker sees a stall that outlasts the recovery. */
    private static final Duration RECOVERY_TIMEOUT = DeliveryReport.MAX_STALL.plusSeconds(2);

    private final Cluster cluster;
    private final List<FaultType> types;
    private final FaultPlan plan;
    private final FaultInjector injector;

    public FaultScheduler(Cluster cluster, Product product, long seed) {
        this.cluster = cluster;
        types = FaultType.listSupported(product);
        plan = new FaultPlan(seed, types);
        injector = new FaultInjector(cluster, seed);
    }

    public int getTypeCount() {
        return types.size();
    }

    /** Returns when the last fault has been reverted. */
    public FaultTimeline injectFaults(int faultCount) throws InterruptedException, ExecutionException {
        long startMillis = System.currentTimeMillis();
        List<Future<FaultTimeline.Interval>> faults = new ArrayList<>();
        List<FaultTimeline.Interval> intervals = new ArrayList<>();
        ExecutorService threads =
                Executors.newCachedThreadPool(Thread.ofPlatform().daemon().factory());
        try {
            for (int number = 1; number <= faultCount; number++) {
                Fault fault = plan.nextFault();
                String description = "fault " + number + ": " + fault;
                Thread.sleep(fault.delay());
                faults.add(threads.submit(() -> injector.inject(fault, () -> printLine(description))));
                if (number == 1) {
                    // The first fault is a rejection, and later ones could keep every event from using up its attempts.
                    cluster.getMonitor().awaitDeadEvent(DEAD_EVENT_TIMEOUT);
                }
                if (number % BURST_SIZE == 0 || number == faultCount) {
                    for (Future<FaultTimeline.Interval> interval : faults) {
                        intervals.add(interval.get());
                    }
                    faults.clear();
                    if (number < faultCount) {
                        awaitRecovery();
                    }
                }
            }
            return new FaultTimeline(startMillis, intervals);
        } finally {
            threads.shutdownNow();
        }
    }

    /** The listener and sink faults that no call has encountered in any relay. */
    public List<String> findUnappliedFaults() {
        return types.stream()
                .filter(type -> type.callFault != null
                        && !cluster.hasRelayLogged(type.callFault.toLogMarker(type.getDestination())))
                .map(FaultType::toString)
                .toList();
    }

    /** With the time of day, for comparison with the processes' logs. */
    static void printLine(String text) {
        System.out.println("%1$tT.%1$tL %2$s".formatted(LocalTime.now(ZoneId.systemDefault()), text));
    }

    private void awaitRecovery() throws InterruptedException {
        QueueMonitor monitor = cluster.getMonitor();
        Instant start = Instant.now();
        long backlog = monitor.countUndelivered();
        monitor.awaitRecovery(RECOVERY_TIMEOUT);
        printLine("no fault for %d ms; the backlog went from %d to %d, and %d events are committed"
                .formatted(
                        Duration.between(start, Instant.now()).toMillis(),
                        backlog,
                        monitor.countUndelivered(),
                        monitor.countCommitted()));
    }
}
