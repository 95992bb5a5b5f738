package io.outbox.capture.internal.change;

import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.ColumnType;
import io.outbox.capture.internal.catalog.Table;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** Writes a table's rows and keys as Kafka Connect's JSON converter does without schemas. */
final class RowJsonWriter {
    private final Map<String, Column> columns = new HashMap<>();
    private final Set<String> omittedColumns;
    private final List<Column> key;
    private final EventFormat format;

    RowJsonWriter(Table table, EventFormat format) {
        this.format = format;
        table.columns().forEach(column -> columns.put(column.name(), column));
        key = table.keyColumns();
        omittedColumns = table.columns().stream()
                .filter(column -> column.type() == ColumnType.VIRTUAL
                        || format.excludedColumns().test(column.name()))
                .map(Column::name)
                .collect(Collectors.toSet());
    }

    void writeRow(JsonGenerator out, @Nullable Map<String, @Nullable Object> row) {
        if (row == null) {
            out.writeNull();
            return;
        }
        out.writeStartObject();
        row.forEach((name, raw) -> {
            Column column = columns.get(name);
            if (column == null ? !format.excludedColumns().test(name) : !omittedColumns.contains(name)) {
                out.writeName(name);
                writeValue(
                        out,
                        column == null ? raw : ColumnValueConverter.convertValue(column, raw),
                        column != null && column.scale() < 0);
            }
        });
        out.writeEndObject();
    }

    void writeKey(JsonGenerator out, Map<String, @Nullable Object> row) {
        out.writeStartObject();
        for (Column column : key) {
            out.writeName(column.name());
            writeValue(out, ColumnValueConverter.convertValue(column, row.get(column.name())), column.scale() < 0);
        }
        out.writeEndObject();
    }

    private void writeValue(JsonGenerator out, @Nullable Object value, boolean variableScale) {
        switch (value) {
            case null -> out.writeNull();
            case Long number -> out.writeNumber(number);
            case Boolean flag -> out.writeBoolean(flag);
            case Float number -> out.writeNumber(number);
            case Double number -> out.writeNumber(number);
            case BigDecimal number -> writeDecimal(out, number, variableScale);
            case byte[] bytes -> out.writeBinary(bytes);
            case List<?> elements -> {
                out.writeStartArray();
                elements.forEach(element -> writeValue(out, element, variableScale));
                out.writeEndArray();
            }
            default -> out.writeString((String) value);
        }
    }

    private void writeDecimal(JsonGenerator out, BigDecimal number, boolean variableScale) {
        switch (format.decimals()) {
            case STRING -> out.writeString(number.toPlainString());
            case DOUBLE -> out.writeNumber(number.doubleValue());
            case PRECISE -> {
                BigDecimal exact = variableScale
                        ? number.setScale(
                                Math.max(0, number.stripTrailingZeros().scale()), RoundingMode.UNNECESSARY)
                        : number;
                byte[] unscaled = exact.unscaledValue().toByteArray();
                if (variableScale) {
                    out.writeStartObject()
                            .writeNumberProperty("scale", exact.scale())
                            .writeBinaryProperty("value", unscaled)
                            .writeEndObject();
                } else {
                    out.writeBinary(unscaled);
                }
            }
        }
    }
}
