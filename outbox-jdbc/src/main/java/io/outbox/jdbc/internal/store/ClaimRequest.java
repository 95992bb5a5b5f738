package io.outbox.jdbc.internal.store;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The lanes and the number of events that a round requests.
 *
 * @param lanes the lanes to try, in that order
 * @param maxEvents divided evenly between the lanes that are claimed
 * @param inlineBytes larger events are read without their content
 * @param takeoverTime the idle timeout of the round's transaction
 */
public record ClaimRequest(
        int subscription, List<Integer> lanes, int maxLanes, int maxEvents, int inlineBytes, Duration takeoverTime) {

    public int getLimitPerLane(int laneCount) {
        return Math.max(1, maxEvents / Math.max(1, laneCount));
    }

    /** Returns the last event of each lane from which the limit was read, and which may therefore have more. */
    public List<StoredEvent> findLastOfFullLanes(int laneCount, List<StoredEvent> events) {
        int limit = getLimitPerLane(laneCount);
        int[] counts = new int[OutboxStore.LANES];
        List<StoredEvent> lastEvents = new ArrayList<>();
        for (StoredEvent event : events) {
            if (++counts[event.lane()] == limit) {
                lastEvents.add(event);
            }
        }
        return lastEvents;
    }
}
