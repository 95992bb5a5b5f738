package io.outbox.capture.internal.trigger;

import static java.util.Objects.requireNonNull;

import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.change.RowChange;
import io.outbox.capture.internal.change.RowImageParser;
import io.outbox.sink.OutboxRecord;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/**
 * Parses a row that a trigger has recorded. Its id is a number, and its payload is the JSON array {@code [table,
 * operation, microseconds, transaction, before, after]}.
 */
public final class TriggerRecordCodec {
    /** Debezium's placeholder, here for a value that exceeds MySQL's {@code max_allowed_packet}. */
    public static final String UNAVAILABLE = "__debezium_unavailable_value";

    /**
     * A pseudo-operation before and after a truncate event. It blocks until the table's earlier events are delivered.
     */
    public static final String FENCE = "f";

    private TriggerRecordCodec() {}

    /** Returns the payload up to the microseconds. */
    public static String buildPrefix(TableName table, String operation) {
        return "[" + JsonMapper.shared().writeValueAsString(table.toString()) + ",\"" + operation + "\",";
    }

    /** Returns the {@code schema.table} that the table had when the trigger was installed. */
    public static String readTableName(OutboxRecord record) {
        try (JsonParser parser = RowImageParser.createParser(requireNonNull(record.payload()))) {
            parser.nextToken();
            return requireNonNull(parser.nextStringValue());
        }
    }

    static boolean isFence(OutboxRecord record) {
        try (JsonParser parser = RowImageParser.createParser(requireNonNull(record.payload()))) {
            parser.nextToken();
            parser.nextToken();
            return FENCE.equals(parser.nextStringValue());
        }
    }

    public static RowChange readChange(OutboxRecord record, RowImageParser rowParser) {
        byte[] json = requireNonNull(record.payload());
        try (JsonParser parser = RowImageParser.createParser(json)) {
            parser.nextToken();
            parser.nextToken();
            Operation operation = Operation.of(parser.nextStringValue());
            long micros = parser.nextLongValue(0);
            Long transaction = parser.nextToken() == JsonToken.VALUE_NULL ? null : parser.getLongValue();
            Map<String, @Nullable Object> before = readRow(parser, json, rowParser);
            Map<String, @Nullable Object> after = readRow(parser, json, rowParser);
            return new RowChange(operation, before, after, Long.parseUnsignedLong(record.id()), micros, transaction);
        }
    }

    private static @Nullable Map<String, @Nullable Object> readRow(
            JsonParser parser, byte[] json, RowImageParser rowParser) {
        return parser.nextToken() == JsonToken.START_OBJECT ? rowParser.parseRow(parser, json) : null;
    }
}
