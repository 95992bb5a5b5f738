package io.outbox.benchmarks.faults.check;

import java.time.Duration;
import java.util.List;

/**
 * The comparison of the committed events with what one destination received.
 *
 * @param lost committed, and never received
 * @param phantom records whose id was not committed, or was committed with another topic, key or payload
 * @param outOfOrder first received after a later event of its key, or in another partition than its key's other events
 * @param duplicates further records of an event, with its id
 * @param deliveredDuringFaults events first received before the last fault began
 * @param deliveredWithFaultActive events first received while a fault was active
 * @param longestStall the longest uninterrupted time that an event was undelivered with no fault active
 * @param examples the first few cases of each kind of violation
 */
public record DeliveryReport(
        long events,
        long lost,
        long phantom,
        long outOfOrder,
        long duplicates,
        long deliveredDuringFaults,
        long deliveredWithFaultActive,
        Duration longestStall,
        List<String> examples) {

    /** The sum of the relay's longest backoffs, 10 s for a blocked key and 5 s for an outage, and 5 s to catch up. */
    public static final Duration MAX_STALL = Duration.ofSeconds(20);

    public boolean hasViolations() {
        return lost + phantom + outOfOrder > 0;
    }

    public boolean hasStalled() {
        return longestStall.compareTo(MAX_STALL) > 0;
    }
}
