package io.outbox.benchmarks.faults.inject;

import java.time.Duration;

/**
 * One planned fault.
 *
 * @param delay the time since the previous fault
 * @param targetIndex the index of its target among those of its type
 */
record Fault(Duration delay, FaultType type, int targetIndex, Duration duration) {

    @Override
    public String toString() {
        return type
                + (type.target.count > 1 ? " " + (targetIndex + 1) : "")
                + (duration.isZero() ? "" : ", " + duration.toMillis() + " ms");
    }
}
