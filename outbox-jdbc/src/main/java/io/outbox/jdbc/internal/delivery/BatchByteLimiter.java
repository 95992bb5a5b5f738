package io.outbox.jdbc.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.outbox.jdbc.internal.store.EventRowStore;
import io.outbox.jdbc.internal.store.RowCounts;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.sink.OutboxRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Bounds a round in bytes. Small events were read whole; large ones are loaded only within the limit. */
public final class BatchByteLimiter {

    private BatchByteLimiter() {}

    /** Returns the longest prefix of {@code events} within {@code maxBytes}, but at least one event, all loaded. */
    public static List<StoredEvent> loadWithinLimit(List<StoredEvent> events, long maxBytes, EventRowStore table) {
        List<StoredEvent> prefix = new ArrayList<>(events.size());
        List<StoredEvent> unloaded = new ArrayList<>();
        long bytes = 0;
        for (StoredEvent event : events) {
            bytes += event.size();
            if (bytes > maxBytes && !prefix.isEmpty()) {
                break;
            }
            prefix.add(event);
            if (event.loaded() == null) {
                unloaded.add(event);
            }
        }
        if (!unloaded.isEmpty()) {
            Map<String, OutboxRecord> records = table.load(unloaded);
            RowCounts.verify("select of event contents", unloaded.size(), records.size());
            prefix.replaceAll(event ->
                    event.loaded() == null ? event.withRecord(requireNonNull(records.get(event.locator()))) : event);
        }
        return prefix;
    }
}
