package io.outbox.benchmarks.faults.check;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Takes all committed events, and then the records of one destination, in order within each partition. */
final class DeliveryComparison {
    private static final int MAX_EXAMPLES = 5;
    private static final long NOT_RECEIVED = -1;

    private final Map<String, Event> events = new HashMap<>();
    private final Map<List<String>, Key> keys = new HashMap<>();
    private final List<String> examples = new ArrayList<>();
    private long phantom;
    private long outOfOrder;
    private long duplicates;

    private static final class Key {
        final List<String> name;
        long highestSequence;
        int partition = -1;

        Key(List<String> name) {
            this.name = name;
        }
    }

    private static final class Event {
        final Key key;
        final long sequence;
        final long checksum;
        final long writtenMillis;
        long receivedMillis = NOT_RECEIVED;

        Event(Key key, long sequence, long checksum, long writtenMillis) {
            this.key = key;
            this.sequence = sequence;
            this.checksum = checksum;
            this.writtenMillis = writtenMillis;
        }
    }

    void addCommitted(String id, String topic, String key, long sequence, long checksum, long writtenMillis) {
        var event = new Event(keys.computeIfAbsent(List.of(topic, key), Key::new), sequence, checksum, writtenMillis);
        if (events.put(id, event) != null) {
            throw new IllegalStateException("Two committed events have the id " + id);
        }
    }

    void addReceived(String id, String topic, String key, int partition, long checksum, long receivedMillis) {
        Event event = events.get(id);
        if (event == null || event.checksum != checksum || !event.key.name.equals(List.of(topic, key))) {
            addExample(++phantom, "phantom: " + id + " of " + List.of(topic, key));
        } else if (event.receivedMillis != NOT_RECEIVED) {
            duplicates++;
        } else {
            event.receivedMillis = receivedMillis;
            checkOrder(id, event, partition);
        }
    }

    /** An event that was never received stalls until {@code endMillis}, when the relays were stopped. */
    DeliveryReport createReport(FaultTimeline timeline, long endMillis) {
        long lost = 0;
        long stalled = 0;
        long deliveredDuringFaults = 0;
        long deliveredWithFaultActive = 0;
        long longestStallMillis = 0;
        for (var entry : events.entrySet()) {
            Event event = entry.getValue();
            boolean received = event.receivedMillis != NOT_RECEIVED;
            if (received) {
                deliveredDuringFaults += event.receivedMillis < timeline.getLastFaultStartMillis() ? 1 : 0;
                deliveredWithFaultActive += timeline.isFaultActive(event.receivedMillis) ? 1 : 0;
            } else {
                addExample(++lost, "lost: " + describe(entry.getKey(), event));
            }
            long stallMillis = timeline.computeLongestFaultFreeMillis(
                    event.writtenMillis, received ? event.receivedMillis : endMillis);
            if (stallMillis > DeliveryReport.MAX_STALL.toMillis()) {
                addExample(++stalled, "stalled for " + stallMillis + " ms: " + describe(entry.getKey(), event));
            }
            longestStallMillis = Math.max(longestStallMillis, stallMillis);
        }
        return new DeliveryReport(
                events.size(),
                lost,
                phantom,
                outOfOrder,
                duplicates,
                deliveredDuringFaults,
                deliveredWithFaultActive,
                Duration.ofMillis(longestStallMillis),
                List.copyOf(examples));
    }

    private void checkOrder(String id, Event event, int partition) {
        Key key = event.key;
        if (key.partition < 0) {
            key.partition = partition;
        }
        if (partition != key.partition) {
            addExample(++outOfOrder, "out of order: " + describe(id, event) + " is in another partition");
        } else if (event.sequence < key.highestSequence) {
            addExample(
                    ++outOfOrder,
                    "out of order: %s was received at %tT.%<tL, after number %d"
                            .formatted(describe(id, event), event.receivedMillis, key.highestSequence));
        }
        key.highestSequence = Math.max(key.highestSequence, event.sequence);
    }

    private void addExample(long count, String example) {
        if (count <= MAX_EXAMPLES) {
            examples.add(example);
        }
    }

    /** With the time of day, for comparison with the processes' logs. */
    private static String describe(String id, Event event) {
        return "%s (number %d of %s, written at %tT.%<tL)"
                .formatted(id, event.sequence, event.key.name, event.writtenMillis);
    }
}
