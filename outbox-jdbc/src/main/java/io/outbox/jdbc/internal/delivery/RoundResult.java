package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.store.HeldEventStore;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a round has committed.
 *
 * @param movedCount the events that left their table, delivered or not
 * @param hasBacklog whether more workers would help
 * @param hasMore whether another round should follow at once
 * @param outage why the whole destination is unavailable, if it is
 */
public record RoundResult(
        int deliveredCount,
        int movedCount,
        List<HeldEventStore.RetryState> failures,
        boolean hasBacklog,
        boolean hasMore,
        @Nullable String outage) {

    public static final RoundResult RETRY_IMMEDIATELY = new RoundResult(0, 0, List.of(), false, true, null);

    RoundResult withBacklog() {
        return new RoundResult(deliveredCount, movedCount, failures, true, hasMore, outage);
    }

    RoundResult withMore() {
        return new RoundResult(deliveredCount, movedCount, failures, hasBacklog, true, outage);
    }
}
