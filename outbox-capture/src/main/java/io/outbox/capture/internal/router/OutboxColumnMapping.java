package io.outbox.capture.internal.router;

import io.outbox.OutboxException;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.connect.ConnectField;
import io.outbox.capture.internal.connect.ConnectFieldFactory;
import io.outbox.capture.internal.connect.ConverterAdapter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Maps the columns of an outbox table to event fields. An error that would affect every row is thrown at start-up. */
final class OutboxColumnMapping {

    final ConnectField id;
    final ConnectField key;
    final @Nullable ConnectField fallbackKey;
    final ConnectField payload;
    final ConnectField route;
    final @Nullable ConnectField timestamp;
    final @Nullable ConnectField schemaVersion;
    final @Nullable ConnectField partition;
    final List<Map.Entry<String, ConnectField>> headers = new ArrayList<>();
    final Map<String, ConnectField> envelope = new LinkedHashMap<>();

    private final DebeziumConnectorConfig connector;
    private final Table table;

    OutboxColumnMapping(DebeziumConnectorConfig connector, Table table) {
        this.connector = connector;
        this.table = table;
        EventRouterConfig routing = connector.routing;
        ConverterAdapter keys = connector.converters.key();
        ConverterAdapter values = connector.converters.value();
        ConverterAdapter headerValues = connector.converters.header();
        boolean wrapped = routing.hasEnvelope();

        id = resolveField("table.field.event.id", routing.id, schema -> headerValues.checkSchema(schema, false));
        key = resolveField("table.field.event.key", routing.key, schema -> keys.checkSchema(schema, false));
        fallbackKey = routing.fallbackKey == null
                ? null
                : resolveField(
                        "table.field.event.payload.id", routing.fallbackKey, schema -> keys.checkSchema(schema, false));
        payload = resolveField(
                "table.field.event.payload", routing.payload, schema -> values.checkSchema(schema, wrapped));
        route = resolveField("route.by.field", routing.route, requireType(Schema.Type.STRING, "text"));
        timestamp = routing.timestamp == null
                ? null
                : resolveField("table.field.event.timestamp", routing.timestamp, OutboxColumnMapping::requireTimestamp);
        schemaVersion = routing.schemaVersion == null || !wrapped
                ? null
                : resolveField(
                        "table.field.event.schema.version",
                        routing.schemaVersion,
                        requireType(Schema.Type.INT32, "a 32-bit integer"));

        ConnectField partitionField = null;
        String option = "table.fields.additional.placement";
        for (EventRouterConfig.Placement placement : routing.placements) {
            String column = placement.column();
            if (routing.placementsMayBeMissing && table.findColumn(column).isEmpty()) {
                continue;
            }
            switch (placement.target()) {
                case PARTITION ->
                    partitionField = resolveField(option, column, requireType(Schema.Type.INT32, "a 32-bit integer"));
                case HEADER ->
                    headers.add(Map.entry(
                            placement.alias(),
                            resolveField(option, column, schema -> headerValues.checkSchema(schema, false))));
                case ENVELOPE ->
                    envelope.put(placement.alias(), resolveField(option, column, schema -> {
                        if (placement.alias().equals("payload") || envelope.containsKey(placement.alias())) {
                            throw new DataException("the envelope has a field named " + placement.alias() + " already");
                        }
                        values.checkSchema(schema, true);
                    }));
            }
        }
        partition = partitionField;
    }

    static void validateColumns(DebeziumConnectorConfig connector, Table table) {
        var _ = new OutboxColumnMapping(connector, table);
    }

    private ConnectField resolveField(String option, String name, Consumer<Schema> check) {
        try {
            ConnectField field = connector.fields.createField(table.findColumn(name)
                    .orElseThrow(() -> new DataException("there is no such column. It has " + table.columnNames())));
            check.accept(field.schema());
            return field;
        } catch (DataException e) {
            throw new OutboxException("The router cannot use the column " + name + " of " + table.name() + " for "
                    + option + " in " + connector.file + ": " + e.getMessage() + ".");
        }
    }

    private static Consumer<Schema> requireType(Schema.Type type, String description) {
        return schema -> {
            if (schema.type() != type) {
                throw new DataException("it must be " + description);
            }
        };
    }

    private static void requireTimestamp(Schema schema) {
        if (!ConnectFieldFactory.MILLIS.equals(schema.name()) && !ConnectFieldFactory.MICROS.equals(schema.name())) {
            throw new DataException("as in Debezium, it must be a timestamp without a time zone, under an adaptive"
                    + " time.precision.mode");
        }
    }
}
