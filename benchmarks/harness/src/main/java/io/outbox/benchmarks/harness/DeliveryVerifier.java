package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.Workload;
import java.util.BitSet;

/** Compares the delivered events with the workload. */
final class DeliveryVerifier {
    private final Workload workload;
    private final BitSet seen = new BitSet();

    DeliveryVerifier(Workload workload) {
        this.workload = workload;
    }

    void add(Event event) {
        int n = Workload.parseEventNumber(event.payload());
        if (n >= workload.events() || !event.equals(workload.createEvent(n))) {
            throw new IllegalStateException("Event " + n + " differs from the written event");
        }
        // At-least-once delivery allows duplicates, but the timer stops at a record count and would have stopped early.
        if (seen.get(n)) {
            throw new IllegalStateException("Event " + n + " arrived twice");
        }
        seen.set(n);
    }

    void verifyComplete() {
        if (seen.cardinality() < workload.events()) {
            throw new IllegalStateException("%d of %d events arrived; the first missing is %d"
                    .formatted(seen.cardinality(), workload.events(), seen.nextClearBit(0)));
        }
    }
}
