package io.outbox.jdbc.internal.store;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The lanes that a round has locked, and the events that it has read from them.
 *
 * @param events lane by lane, and each key's in order
 * @param hasUnreadEvents whether the lanes may have more events than were read
 * @param heads for held events, the state of each key's first event, by its locator
 * @param afterCommit takes those of {@code events} that the committed round has left in place
 */
public record ClaimedBatch(
        List<Integer> lanes,
        List<StoredEvent> events,
        boolean hasUnreadEvents,
        Map<String, KeyHead> heads,
        Consumer<List<StoredEvent>> afterCommit) {

    /** Queued events, of which at most {@code request.getLimitPerLane} were read from each lane. */
    public static ClaimedBatch ofQueued(
            ClaimRequest request,
            List<Integer> lanes,
            List<StoredEvent> events,
            Consumer<List<StoredEvent>> afterCommit) {
        return new ClaimedBatch(
                lanes,
                events,
                !request.findLastOfFullLanes(lanes.size(), events).isEmpty(),
                Map.of(),
                afterCommit);
    }

    public static ClaimedBatch ofHeld(List<StoredEvent> events, Map<String, KeyHead> heads) {
        return new ClaimedBatch(
                events.stream().map(StoredEvent::lane).distinct().toList(), events, !events.isEmpty(), heads, _ -> {});
    }

    /** The {@code blockedCount} is the number of failures since the last attempt that counted no attempt. */
    public record KeyHead(String digest, int attempts, int blockedCount) {
        /** The state of an event that is not the head of a held key. */
        public static final KeyHead NONE = new KeyHead("", 0, 0);
    }
}
