package io.outbox.capture.internal.trigger;

import io.outbox.capture.internal.catalog.Table;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Converts recorded rows to events, and enqueues those in the transaction that deletes the rows. */
public abstract class TransformStage implements OutboxSink {

    private final CaptureContext context;

    protected TransformStage(CaptureContext context) {
        this.context = context;
    }

    /** Adds the events of {@code record}, if any, to {@code batch}. */
    protected abstract Outcome convertRecord(OutboxRecord record, Batch batch);

    /** Caches the definition of a table for {@link #convertRecord}. It runs in the caller's transaction. */
    protected abstract void cacheTable(TrackedTable definition, Table table);

    @Override
    public final List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) {
        List<Outcome> outcomes = new ArrayList<>(records.size());
        Set<Object> failedKeys = new HashSet<>();
        Batch batch = new Batch(context.readRoutingTable());
        for (OutboxRecord record : records) {
            Outcome outcome = !failedKeys.isEmpty() && failedKeys.contains(record.orderingKey())
                    ? Outcome.UNSENT
                    : convertRecord(record, batch);
            if (!(outcome instanceof Outcome.Delivered)) {
                failedKeys.add(record.orderingKey());
            }
            outcomes.add(outcome);
        }
        if (!batch.events.isEmpty()) {
            context.enqueue(batch.events);
        }
        return outcomes;
    }

    /** The events that one round has produced so far. */
    protected static final class Batch {
        private final RoutingTable routingTable;
        private final List<SerializedEvent> events = new ArrayList<>();
        private final Set<String> reloadedTables = new HashSet<>();

        private Batch(RoutingTable routingTable) {
            this.routingTable = routingTable;
        }

        /** Adds all events of one record, or none. */
        public Outcome addEvents(List<SerializedEvent> recordEvents) {
            for (SerializedEvent event : recordEvents) {
                if (routingTable.isUnroutable(event.topic())) {
                    return new Outcome.Blocked(
                            "Topic " + event.topic()
                                    + " is in outbox.local-topics and has no listener. Register one, or remove the local topic.");
                }
            }
            events.addAll(recordEvents);
            return Outcome.DELIVERED;
        }

        public boolean hasEventsFor(String topic) {
            return events.stream().anyMatch(event -> event.topic().equals(topic));
        }

        /** Returns {@code true} once per table, which limits catalog queries to one per table and batch. */
        public boolean tryReload(String table) {
            return reloadedTables.add(table);
        }
    }
}
