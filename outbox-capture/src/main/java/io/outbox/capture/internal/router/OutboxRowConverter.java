package io.outbox.capture.internal.router;

import io.outbox.Header;
import io.outbox.TopicNames;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.connect.ConnectField;
import io.outbox.capture.internal.connect.ConnectFieldFactory;
import io.outbox.jdbc.spi.HeaderCodec;
import io.outbox.jdbc.spi.SerializedEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Converts a row that was inserted into an outbox table to its event. Thread-safe. */
final class OutboxRowConverter {

    private static final Logger log = LoggerFactory.getLogger(OutboxRowConverter.class);

    private final DebeziumConnectorConfig connector;
    private final EventRouterConfig routing;
    private final Table table;
    private final OutboxColumnMapping mapping;
    private final AtomicBoolean expansionWarningLogged = new AtomicBoolean();

    OutboxRowConverter(DebeziumConnectorConfig connector, Table table) {
        this.connector = connector;
        this.routing = connector.routing;
        this.table = table;
        this.mapping = new OutboxColumnMapping(connector, table);
    }

    /**
     * Throws a {@link DataException} or an {@link IllegalArgumentException} if the row cannot be routed.
     *
     * @param fallbackId the event's id if the row has none
     */
    SerializedEvent convertRow(Map<String, @Nullable Object> row, String fallbackId) {
        String id = row.get(mapping.id.name()) instanceof String text ? text : fallbackId;
        if (!(mapping.route.readValue(row) instanceof String routedBy)) {
            throw new DataException("the column " + mapping.route.name() + ", which gives the topic, is null");
        }
        String topic = TopicNames.validate(routing.resolveTopic(routedBy));
        ConnectField key =
                mapping.fallbackKey != null && mapping.key.readValue(row) == null ? mapping.fallbackKey : mapping.key;
        SchemaAndValue value = buildValue(row, routedBy, id);
        return new SerializedEvent(
                id,
                topic,
                connector.converters.key().encode(topic, key.schema(), key.readValue(row)),
                HeaderCodec.encode(buildHeaders(topic, row)),
                connector.converters.value().encode(topic, value.schema(), value.value()),
                readPartition(row),
                readTimestamp(row));
    }

    private List<Header> buildHeaders(String topic, Map<String, @Nullable Object> row) {
        List<Header> headers = new ArrayList<>();
        for (Map<String, String> texts : List.of(connector.contextHeaders, routing.tracing.extractHeaders(row))) {
            texts.forEach((name, text) -> headers.add(createHeader(topic, name, Schema.STRING_SCHEMA, text)));
        }
        headers.add(createHeader(topic, Header.ID, mapping.id.schema(), mapping.id.readValue(row)));
        for (Map.Entry<String, ConnectField> header : mapping.headers) {
            headers.add(createHeader(
                    topic,
                    header.getKey(),
                    header.getValue().schema(),
                    header.getValue().readValue(row)));
        }
        return headers;
    }

    private Header createHeader(String topic, String name, Schema schema, @Nullable Object value) {
        return new Header(name, connector.converters.header().encode(topic, schema, value));
    }

    private SchemaAndValue buildValue(Map<String, @Nullable Object> row, String routedBy, String id) {
        Object content = mapping.payload.readValue(row);
        if (routing.tombstones
                && (content == null
                        || (content instanceof String text && text.trim().isEmpty()))) {
            return SchemaAndValue.NULL;
        }
        SchemaAndValue payload = new SchemaAndValue(mapping.payload.schema(), content);
        if (routing.expansion != null && content instanceof String text) {
            Optional<SchemaAndValue> expanded = routing.expansion.expand(mapping.payload.name(), text);
            if (expanded.isEmpty() && !expansionWarningLogged.getAndSet(true)) {
                log.warn(
                        "The payload of the event {} in {} cannot be expanded, so it is sent as text, as Debezium"
                                + " sends it. Further occurrences are not logged.",
                        id,
                        table.name());
            }
            payload = expanded.orElse(payload);
        }
        return routing.hasEnvelope() ? buildEnvelope(row, routedBy, payload) : payload;
    }

    private SchemaAndValue buildEnvelope(Map<String, @Nullable Object> row, String routedBy, SchemaAndValue payload) {
        SchemaBuilder builder = SchemaBuilder.struct()
                .name(connector.getEnvelopeName(table.name(), routedBy))
                .version(mapping.schemaVersion == null ? null : (Integer) mapping.schemaVersion.readValue(row))
                .field("payload", payload.schema());
        mapping.envelope.forEach((alias, field) -> builder.field(alias, field.schema()));
        Struct envelope = new Struct(builder.build()).put("payload", payload.value());
        mapping.envelope.forEach((alias, field) -> envelope.put(alias, field.readValue(row)));
        return new SchemaAndValue(envelope.schema(), envelope);
    }

    private @Nullable Integer readPartition(Map<String, @Nullable Object> row) {
        Integer partition = mapping.partition == null ? null : (Integer) mapping.partition.readValue(row);
        if (partition != null && partition < 0) {
            throw new DataException("its partition is " + partition + ", and Kafka's start at 0");
        }
        return partition;
    }

    private long readTimestamp(Map<String, @Nullable Object> row) {
        if (mapping.timestamp == null || !(mapping.timestamp.readValue(row) instanceof Long time)) {
            return System.currentTimeMillis();
        }
        if (time < 0) {
            throw new DataException("its " + mapping.timestamp.name() + " is before 1970, which Kafka rejects");
        }
        return ConnectFieldFactory.MICROS.equals(mapping.timestamp.schema().name()) ? time / 1000 : time;
    }
}
