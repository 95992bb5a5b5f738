package io.outbox.benchmarks.faults.inject;

import io.outbox.benchmarks.faults.application.CallFault;
import io.outbox.benchmarks.faults.cluster.Cluster;
import io.outbox.testservers.Product;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The types of fault. Those that cost little CPU time and few seconds have the highest weights. */
enum FaultType {
    KILL_RELAY(Target.RELAY, 2, 0, 0),
    SUSPEND_RELAY(Target.RELAY, 4, 200, 2000),
    SUSPEND_RELAY_PAST_TAKEOVER(Target.RELAY, 2, 6500, 8000),
    RESET_RELAY_DATABASE_CONNECTIONS(Target.RELAY, 5, 0, 0),
    STALL_RELAY_DATABASE_CONNECTIONS(Target.RELAY, 3, 500, 7000),
    ROLLING_DEPLOYMENT(Target.DEPLOYMENT, 1, 0, 0),
    KILL_WRITER(Target.WRITER, 1, 0, 0),
    RESET_WRITER_DATABASE_CONNECTIONS(Target.WRITER, 3, 0, 0),
    CRASH_DATABASE(Target.DATABASE, 1, 0, 0),
    PROMOTE_STANDBY(Target.DATABASE, 1, 0, 1500),
    RESTART_BROKER(Target.BROKER, 1, 0, 500),
    RESET_BROKER_CONNECTIONS(Target.BROKER, 4, 0, 0),
    STALL_BROKER_CONNECTIONS(Target.BROKER, 2, 500, 4000),
    REJECT_RECORDS(Target.TOPIC, 1, 500, 2000),
    OLD_SNAPSHOT(Target.SNAPSHOT, 1, 3000, 8000),
    LATE_COMMIT(Target.LATE_WRITER, 3, 1000, 4000),
    HUNG_LISTENER(Target.LISTENER, CallFault.HANG, 1, 4500, 5500),
    UNINTERRUPTIBLE_LISTENER(Target.LISTENER, CallFault.HANG_IGNORING_INTERRUPTS, 1, 5500, 7000),
    INTERRUPTED_LISTENER(Target.LISTENER, CallFault.INTERRUPT, 3, 500, 1000),
    SLOW_LISTENER(Target.LISTENER, CallFault.SLOW, 2, 1000, 3000),
    LISTENER_OUTAGE(Target.LISTENER, CallFault.OUTAGE, 2, 1000, 3000),
    HUNG_SINK(Target.SINK, CallFault.HANG, 1, 4500, 5500),
    UNINTERRUPTIBLE_SINK(Target.SINK, CallFault.HANG_IGNORING_INTERRUPTS, 1, 5500, 7000),
    INTERRUPTED_SINK(Target.SINK, CallFault.INTERRUPT, 3, 500, 1000),
    SLOW_SINK(Target.SINK, CallFault.SLOW, 2, 1000, 3000),
    SINK_OUTAGE(Target.SINK, CallFault.OUTAGE, 2, 1000, 3000);

    /** What a fault occupies while it is active. */
    enum Target {
        RELAY(Cluster.RELAY_COUNT),
        WRITER(Cluster.WRITER_COUNT),
        DEPLOYMENT(1),
        DATABASE(1),
        BROKER(1),
        TOPIC(1),
        SNAPSHOT(1),
        LATE_WRITER(1),
        LISTENER(1),
        SINK(1);

        final int count;

        Target(int count) {
            this.count = count;
        }
    }

    final Target target;
    final @Nullable CallFault callFault;
    final int weight;
    final int minMillis;
    final int maxMillis;

    FaultType(Target target, int weight, int minMillis, int maxMillis) {
        this(target, null, weight, minMillis, maxMillis);
    }

    FaultType(Target target, @Nullable CallFault callFault, int weight, int minMillis, int maxMillis) {
        this.target = target;
        this.callFault = callFault;
        this.weight = weight;
        this.minMillis = minMillis;
        this.maxMillis = maxMillis;
    }

    static List<FaultType> listSupported(Product product) {
        return Stream.of(values())
                .filter(type -> type != PROMOTE_STANDBY || product == Product.POSTGRESQL)
                .toList();
    }

    CallFault.Destination getDestination() {
        return CallFault.Destination.valueOf(target.name());
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
