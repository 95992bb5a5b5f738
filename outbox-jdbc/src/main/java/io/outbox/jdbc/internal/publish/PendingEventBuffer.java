package io.outbox.jdbc.internal.publish;

import io.outbox.jdbc.settings.PublishSettings;
import io.outbox.jdbc.spi.SerializedEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The events that one transaction has published and not yet written, with their memory accounting. */
final class PendingEventBuffer {

    /** The heap that an event uses beyond its size and its topic: object headers, the id, and collection entries. */
    private static final int OBJECT_OVERHEAD_BYTES = 256;

    /** This much of each buffer is exempt from the JVM-wide limit, so that bulk transactions cannot fail small ones. */
    private static final long UNSHARED_BYTES = 256 << 10;

    private static final AtomicLong jvmReservedBytes = new AtomicLong();

    private final List<PendingEvent> events = new ArrayList<>();
    private final Map<String, PendingEvent> delayedEventsById = new HashMap<>();
    private final List<PendingEvent> cancelledEvents = new ArrayList<>();
    private long reservedBytes;

    /** Appends {@code event} and returns {@code null}, or returns the reason for rejecting it. */
    @Nullable
    String tryAddEvent(JdbcOutboxPublisher publisher, SerializedEvent event, long maxBytes) {
        if (event.dueAt() != null && delayedEventsById.containsKey(event.id())) {
            return "this transaction has already published a delayed event with id " + event.id()
                    + ". Cancel it first.";
        }
        long totalBytes = getTotalBytes() + event.size() + event.topic().length() + OBJECT_OVERHEAD_BYTES;
        if (totalBytes > maxBytes) {
            return "the transaction's events would use more than " + maxBytes
                    + " bytes of memory. Use smaller transactions, or raise outbox.publish.max-pending-bytes.";
        }
        long jvmMaxBytes = Math.max(maxBytes, PublishSettings.DEFAULTS.maxPendingBytes());
        if (reserveBytes(totalBytes) > jvmMaxBytes) {
            reserveBytes(getTotalBytes());
            return "the events of all open transactions would use more than " + jvmMaxBytes + " bytes of memory."
                    + " Run fewer large transactions concurrently, or raise outbox.publish.max-pending-bytes.";
        }
        PendingEvent entry = new PendingEvent(publisher, event, totalBytes);
        events.add(entry);
        if (event.dueAt() != null) {
            delayedEventsById.put(event.id(), entry);
        }
        return null;
    }

    /** Cancels a delayed event, and returns whether {@code id} matched one. */
    boolean cancelEvent(String id) {
        PendingEvent entry = delayedEventsById.remove(id);
        return entry != null && cancelledEvents.add(entry);
    }

    boolean isEmpty() {
        return events.isEmpty();
    }

    /** Returns the events that are not cancelled, in call order. */
    Map<JdbcOutboxPublisher, List<SerializedEvent>> groupByPublisher() {
        Map<JdbcOutboxPublisher, List<SerializedEvent>> eventsByPublisher = new LinkedHashMap<>();
        for (PendingEvent entry : events) {
            if (entry.event().dueAt() == null
                    || entry.equals(delayedEventsById.get(entry.event().id()))) {
                eventsByPublisher
                        .computeIfAbsent(entry.publisher(), _ -> new ArrayList<>())
                        .add(entry.event());
            }
        }
        return eventsByPublisher;
    }

    Checkpoint createCheckpoint() {
        return new Checkpoint(events.size(), cancelledEvents.size());
    }

    void restoreCheckpoint(Checkpoint checkpoint) {
        while (cancelledEvents.size() > checkpoint.cancelledCount()) {
            PendingEvent entry = cancelledEvents.removeLast();
            delayedEventsById.put(entry.event().id(), entry);
        }
        while (events.size() > checkpoint.eventCount()) {
            PendingEvent entry = events.removeLast();
            delayedEventsById.remove(entry.event().id(), entry);
        }
        reserveBytes(getTotalBytes());
    }

    /** Allocates nothing, so that it also works when the heap is exhausted. */
    void clear() {
        events.clear();
        delayedEventsById.clear();
        cancelledEvents.clear();
        reserveBytes(0);
    }

    private long getTotalBytes() {
        return events.isEmpty() ? 0 : events.getLast().totalBytes();
    }

    /** Resizes this buffer's reservation. Returns the JVM-wide total, or 0 if the reservation is unchanged. */
    private long reserveBytes(long totalBytes) {
        long difference = Math.max(0, totalBytes - UNSHARED_BYTES) - reservedBytes;
        reservedBytes += difference;
        return difference == 0 ? 0 : jvmReservedBytes.addAndGet(difference);
    }

    record Checkpoint(int eventCount, int cancelledCount) {}

    private record PendingEvent(JdbcOutboxPublisher publisher, SerializedEvent event, long totalBytes) {}
}
