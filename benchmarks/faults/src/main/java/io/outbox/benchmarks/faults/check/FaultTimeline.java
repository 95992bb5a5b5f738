package io.outbox.benchmarks.faults.check;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The intervals in which faults were active. All times are epoch milliseconds of this machine's clock. */
public final class FaultTimeline {
    private final List<Interval> faults;
    private final List<Interval> faultFreeIntervals = new ArrayList<>();

    public record Interval(long startMillis, long endMillis) {}

    /** @param startMillis the end of the warm-up, before which no stall is measured */
    public FaultTimeline(long startMillis, List<Interval> faults) {
        this.faults = faults.stream()
                .sorted(Comparator.comparingLong(Interval::startMillis))
                .toList();
        long gapStart = startMillis;
        for (Interval fault : this.faults) {
            if (fault.startMillis() > gapStart) {
                faultFreeIntervals.add(new Interval(gapStart, /* endMillis= */ fault.startMillis()));
            }
            gapStart = Math.max(gapStart, fault.endMillis());
        }
        faultFreeIntervals.add(new Interval(gapStart, Long.MAX_VALUE));
    }

    public int getFaultCount() {
        return faults.size();
    }

    long getLastFaultStartMillis() {
        return faults.getLast().startMillis();
    }

    boolean isFaultActive(long millis) {
        return millis >= faults.getFirst().startMillis() && computeLongestFaultFreeMillis(millis, millis + 1) == 0;
    }

    /** The length of the longest uninterrupted part of this interval in which no fault was active. */
    long computeLongestFaultFreeMillis(long startMillis, long endMillis) {
        long longest = 0;
        for (Interval interval : faultFreeIntervals) {
            longest = Math.max(
                    longest, Math.min(endMillis, interval.endMillis()) - Math.max(startMillis, interval.startMillis()));
        }
        return longest;
    }
}
