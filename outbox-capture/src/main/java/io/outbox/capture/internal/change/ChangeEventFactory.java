package io.outbox.capture.internal.change;

import io.outbox.Header;
import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.jdbc.spi.HeaderCodec;
import io.outbox.jdbc.spi.SerializedEvent;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;

/** Creates Debezium change events for one table. Thread-safe. */
public final class ChangeEventFactory {
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .build();

    private final Table table;
    private final EventFormat format;
    private final RowJsonWriter rowWriter;
    private final String topic;
    private final String connector;
    private final String database;
    private final @Nullable String schema;

    public ChangeEventFactory(Table table, EventFormat format, Catalog catalog) {
        this.table = table;
        this.format = format;
        rowWriter = new RowJsonWriter(table, format);
        topic = format.topicPrefix() + "." + table.name().toTopicName();
        connector = catalog.getConnectorName();
        database = catalog.getDatabaseName(table.name());
        schema = catalog.findSchemaName(table.name()).orElse(null);
    }

    public String topic() {
        return topic;
    }

    /** Returns one event, and for a delete also a tombstone. A key change becomes a delete and an insert. */
    public List<SerializedEvent> createEvents(RowChange change) {
        byte[] oldKey = buildKey(change.before());
        byte[] newKey = buildKey(change.after());
        List<SerializedEvent> events = new ArrayList<>(3);
        if (oldKey != null && newKey != null && !Arrays.equals(oldKey, newKey)) {
            byte[] delete = buildEnvelope(change, Operation.DELETE, change.before(), null);
            addEvent(events, change, oldKey, new Header("__debezium.newkey", newKey), delete);
            if (format.tombstones()) {
                addEvent(events, change, oldKey, new Header("__debezium.newkey", newKey), null);
            }
            byte[] insert = buildEnvelope(change, Operation.INSERT, null, change.after());
            addEvent(events, change, newKey, new Header("__debezium.oldkey", oldKey), insert);
            return events;
        }
        byte[] envelope = buildEnvelope(change, change.operation(), change.before(), change.after());
        addEvent(events, change, newKey == null ? oldKey : newKey, null, envelope);
        if (change.operation() == Operation.DELETE && oldKey != null && format.tombstones()) {
            addEvent(events, change, oldKey, null, null);
        }
        return events;
    }

    private void addEvent(
            List<SerializedEvent> events,
            RowChange change,
            byte @Nullable [] key,
            @Nullable Header header,
            byte @Nullable [] payload) {
        byte[] headers = header == null ? null : HeaderCodec.encode(List.of(header));
        events.add(new SerializedEvent(createEventId(change, events.size()), topic, key, headers, payload, null, null));
    }

    /**
     * A UUID of version 7 with nothing random in it: if a crash of the database undoes the transaction that enqueued an
     * event which has been sent, its duplicate must have the same id.
     */
    private String createEventId(RowChange change, int index) {
        long high = (change.micros() / 1000) << 16 | 0x7000 | (change.micros() % 1000) << 2 | index;
        long low = Long.MIN_VALUE | ((change.sequenceNumber() ^ (long) topic.hashCode() << 30) & (-1L >>> 2));
        return new UUID(high, low).toString();
    }

    private byte @Nullable [] buildKey(@Nullable Map<String, @Nullable Object> row) {
        return row == null || table.key().isEmpty() ? null : writeJson(32, out -> rowWriter.writeKey(out, row));
    }

    private byte[] buildEnvelope(
            RowChange change,
            Operation operation,
            @Nullable Map<String, @Nullable Object> before,
            @Nullable Map<String, @Nullable Object> after) {
        return writeJson(1024, out -> {
            out.writeStartObject();
            rowWriter.writeRow(out.writeName("before"), before);
            rowWriter.writeRow(out.writeName("after"), after);
            out.writeObjectPropertyStart("source")
                    .writeStringProperty("connector", connector)
                    .writeStringProperty("name", format.topicPrefix())
                    .writeNumberProperty("ts_ms", change.micros() / 1000)
                    .writeStringProperty("snapshot", operation == Operation.READ ? "true" : "false")
                    .writeStringProperty("db", database)
                    .writeNumberProperty("ts_us", change.micros());
            if (schema != null) {
                out.writeStringProperty("schema", schema);
            }
            out.writeStringProperty("table", table.name().name());
            if (change.transaction() != null) {
                out.writeNumberProperty("txId", change.transaction());
            }
            out.writeEndObject()
                    .writeNullProperty("transaction")
                    .writeStringProperty("op", operation.code())
                    .writeNumberProperty("ts_ms", System.currentTimeMillis())
                    .writeEndObject();
        });
    }

    private static byte[] writeJson(int size, Consumer<JsonGenerator> writer) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(size);
        try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), bytes)) {
            writer.accept(out);
        }
        return bytes.toByteArray();
    }
}
