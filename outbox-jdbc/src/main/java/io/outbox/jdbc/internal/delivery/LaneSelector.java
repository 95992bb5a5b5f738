package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.store.ClaimRequest;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.settings.RelaySettings;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Chooses the lanes that a round tries, so that none starves, and workers and relays share a backlog. */
final class LaneSelector {

    private final SubscriptionContext context;
    private volatile int nextLane = ThreadLocalRandom.current().nextInt(OutboxStore.LANES);
    private volatile int maxLanes = OutboxStore.LANES;

    LaneSelector(SubscriptionContext context) {
        this.context = context;
    }

    ClaimRequest createRequest() {
        RelaySettings settings = context.settings();
        int firstLane = nextLane;
        return new ClaimRequest(
                context.subscription().id(),
                IntStream.range(firstLane, firstLane + OutboxStore.LANES)
                        .mapToObj(lane -> lane % OutboxStore.LANES)
                        .toList(),
                maxLanes,
                settings.batchSize(),
                (int) (settings.batchBytes() / settings.batchSize()),
                context.policy().get().takeoverTime());
    }

    /**
     * When few lanes fill a round, the next claims fewer and leaves the rest to others. When they do not, it claims
     * more, so that a light load needs few rounds.
     */
    void recordClaim(ClaimRequest request, List<StoredEvent> events, boolean reachedByteLimit) {
        if (!events.isEmpty()) {
            nextLane = events.getLast().lane() + 1;
        }
        if (reachedByteLimit || events.size() > request.maxEvents() - OutboxStore.LANES) {
            maxLanes = Math.max(1, request.maxLanes() / 2);
        } else if (events.size() < request.maxEvents() / 2) {
            maxLanes = events.isEmpty() ? OutboxStore.LANES : Math.min(OutboxStore.LANES, request.maxLanes() * 2);
        }
    }
}
