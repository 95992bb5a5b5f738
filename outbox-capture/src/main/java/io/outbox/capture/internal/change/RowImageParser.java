package io.outbox.capture.internal.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.ColumnType;
import io.outbox.capture.internal.catalog.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;

/**
 * Parses row images: JSON objects from a trigger or from {@code Catalog.buildRowSql}. Each value is the column's text,
 * a list for an array, or {@code null}. Thread-safe.
 */
public final class RowImageParser {
    /** No parser limit may reject a value that the database can store. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNameLength(Integer.MAX_VALUE)
                    .build())
            .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .build();

    private final Map<String, Column> columns = new HashMap<>();

    public RowImageParser(Table table) {
        table.columns().forEach(column -> columns.put(column.name(), column));
    }

    public static JsonParser createParser(byte[] json) {
        return JSON.createParser(ObjectReadContext.empty(), json);
    }

    public Map<String, @Nullable Object> parseRow(String row) {
        byte[] json = row.getBytes(UTF_8);
        try (JsonParser parser = createParser(json)) {
            parser.nextToken();
            return parseRow(parser, json);
        }
    }

    /** Parses the object at whose START_OBJECT token {@code parser} is positioned. */
    public Map<String, @Nullable Object> parseRow(JsonParser parser, byte[] json) {
        Map<String, @Nullable Object> row = LinkedHashMap.newLinkedHashMap(columns.size());
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            Column column = columns.get(name);
            JsonToken token = parser.nextToken();
            boolean isJson = column != null && column.type() == ColumnType.JSON;
            if (token == JsonToken.START_ARRAY && column != null && column.array()) {
                row.put(name, parseArray(parser, json, isJson));
            } else if (column != null && column.typeName().equals("json") && isJson && token != JsonToken.VALUE_NULL) {
                row.put(name, parseVerbatim(parser, json));
            } else {
                row.put(name, parseText(parser, json, isJson));
            }
        }
        return row;
    }

    private static List<@Nullable Object> parseArray(JsonParser parser, byte[] json, boolean isJson) {
        List<@Nullable Object> elements = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            boolean nested = !isJson && parser.isExpectedStartArrayToken();
            elements.add(nested ? parseArray(parser, json, false) : parseText(parser, json, isJson));
        }
        return elements;
    }

    private static @Nullable String parseText(JsonParser parser, byte[] json, boolean isJson) {
        JsonToken token = parser.currentToken();
        if (token == JsonToken.VALUE_NULL) {
            return null;
        }
        if (!token.isStructStart() && !(isJson && token == JsonToken.VALUE_STRING)) {
            return parser.getString();
        }
        int start = (int) parser.currentTokenLocation().getByteOffset();
        parser.skipChildren().finishToken();
        return new String(json, start, (int) parser.currentLocation().getByteOffset() - start, UTF_8);
    }

    /** The type json keeps the white space around a value, too. */
    private static String parseVerbatim(JsonParser parser, byte[] json) {
        int start = (int) parser.currentTokenLocation().getByteOffset();
        parser.skipChildren().finishToken();
        int end = (int) parser.currentLocation().getByteOffset();
        while (Character.isWhitespace(json[start - 1])) {
            start--;
        }
        while (Character.isWhitespace(json[end])) {
            end++;
        }
        return new String(json, start, end - start, UTF_8);
    }
}
