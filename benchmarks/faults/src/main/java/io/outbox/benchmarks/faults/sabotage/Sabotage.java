package io.outbox.benchmarks.faults.sabotage;

import io.outbox.benchmarks.faults.check.DeliveryReport;
import io.outbox.sink.OutboxSink;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Disables a mechanism of a relay by wrapping one of its application's beans. */
public enum Sabotage implements BeanPostProcessor {
    NO_LANE_LOCK,
    DELETE_BEFORE_ACK,
    STALLED_KEY;

    /** A relay logs this once its sabotage has changed a statement or an outcome. */
    public static final String APPLIED_MARKER = "The sabotage is applied";

    private static final AtomicBoolean applied = new AtomicBoolean();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return switch (this) {
            case NO_LANE_LOCK -> bean instanceof DataSource dataSource ? new NoLaneLock(dataSource) : bean;
            case DELETE_BEFORE_ACK -> bean instanceof OutboxSink sink ? new DeleteBeforeAck(sink) : bean;
            case STALLED_KEY -> bean instanceof OutboxSink sink ? new StalledKey(sink) : bean;
        };
    }

    /** Whether the checker found the violation that the removed mechanism prevents. */
    public boolean isDetectedIn(DeliveryReport report, boolean drained) {
        return switch (this) {
            case NO_LANE_LOCK -> report.outOfOrder() > 0;
            // Events that are still queued must not count as lost.
            case DELETE_BEFORE_ACK -> drained && report.lost() > 0;
            case STALLED_KEY -> report.hasStalled();
        };
    }

    /** The value of the option {@code --sabotage}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static void markApplied() {
        if (!applied.getAndSet(true)) {
            LoggerFactory.getLogger(Sabotage.class).warn(APPLIED_MARKER);
        }
    }
}
