package io.outbox.examples.demo;

import java.util.List;
import java.util.Map;

/** Counts derived from events, and the expected counts from the source table. */
record CountComparison(String name, Map<String, Long> eventCounts, Map<String, Long> tableCounts) {

    /** Prints {@code comparisons}, and exits with status 0 only if all match. */
    static void printAndExit(List<CountComparison> comparisons) {
        comparisons.forEach(comparison -> System.out.printf(
                "%s%n  from events:    %s%n  from the table: %s%n  %s%n",
                comparison.name,
                comparison.eventCounts,
                comparison.tableCounts,
                comparison.matches() ? "equal" : "MISMATCH"));
        System.exit(comparisons.stream().allMatch(CountComparison::matches) ? 0 : 1);
    }

    boolean matches() {
        return !tableCounts.isEmpty() && eventCounts.equals(tableCounts);
    }
}
