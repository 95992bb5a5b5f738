package io.outbox.capture.internal.connect;

import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.ColumnType;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses a column's default for Debezium's schema, where a function call becomes the type's zero value. */
final class ColumnDefaultParser {

    private static final Pattern QUOTED = Pattern.compile("'((?:[^']|'')*+)'(?:::.*)?", Pattern.DOTALL);
    private static final Pattern FUNCTION = Pattern.compile("(?is)\\(?[\\w.]+\\(.*|current_\\w+|localtime(stamp)?");

    private ColumnDefaultParser() {}

    /** Returns the default in the form of a row image's value. */
    static @Nullable String parseDefault(Column column) {
        String expression = column.defaultValue();
        if (expression == null
                || expression.matches("NULL(::.*)?")
                || column.array()
                || column.type() == ColumnType.BYTES) {
            return null;
        }
        Matcher quoted = QUOTED.matcher(expression);
        if (quoted.matches()) {
            return quoted.group(1).replace("''", "'");
        }
        if (!FUNCTION.matcher(expression).matches()) {
            return expression;
        }
        return switch (column.type()) {
            case TEXT -> column.typeName().equals("uuid") ? "00000000-0000-0000-0000-000000000000" : "";
            case JSON, JSON_TEXT -> "{}";
            case BOOLEAN -> "false";
            case DATE, TIMESTAMP, ZONED_TIMESTAMP -> "1970-01-01";
            default -> "0";
        };
    }
}
