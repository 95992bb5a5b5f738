package io.outbox.capture.internal.connect;

import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.change.ColumnValueConverter;
import io.outbox.capture.internal.trigger.TriggerRecordCodec;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** A column with the Kafka Connect schema and value conversion that Debezium uses for it. */
public record ConnectField(Column column, Schema schema, UnaryOperator<Object> conversion) {

    public String name() {
        return column.name();
    }

    /** Returns the value in {@code row}. As in Connect's {@code Struct}, the column's default replaces null. */
    public @Nullable Object readValue(Map<String, @Nullable Object> row) {
        Object raw = row.get(column.name());
        if (TriggerRecordCodec.UNAVAILABLE.equals(raw)) {
            throw new DataException(
                    "its " + name() + " was too large for the trigger to record. Raise max_allowed_packet");
        }
        Object value = convertRawValue(raw);
        return value == null ? schema.defaultValue() : value;
    }

    @Nullable
    Object convertRawValue(@Nullable Object raw) {
        try {
            Object value = raw == null ? null : ColumnValueConverter.convertValue(column, raw);
            return value instanceof List<?> elements
                    ? elements.stream().map(this::applyConversion).toList()
                    : applyConversion(value);
        } catch (ClassCastException | ArithmeticException _) {
            throw new DataException(
                    "the column " + name() + " has a value that Kafka Connect's type for it cannot hold");
        }
    }

    private @Nullable Object applyConversion(@Nullable Object value) {
        return value == null ? null : conversion.apply(value);
    }
}
