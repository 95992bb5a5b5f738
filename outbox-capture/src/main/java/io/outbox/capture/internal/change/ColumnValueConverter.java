package io.outbox.capture.internal.change;

import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.ColumnType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts a column's text to Debezium's value for it. */
public final class ColumnValueConverter {
    private static final Pattern NOT_DIGITS = Pattern.compile("\\D");

    private ColumnValueConverter() {}

    /**
     * Returns a Boolean, Long, Float, Double, BigDecimal, String, byte array or list. Text that is invalid for the type
     * is returned unchanged: it is {@code NaN}, or was recorded before the column's type changed.
     */
    public static @Nullable Object convertValue(Column column, @Nullable Object raw) {
        if (raw instanceof List<?> elements) {
            List<@Nullable Object> values = new ArrayList<>(elements.size());
            elements.forEach(element -> values.add(convertValue(column, element)));
            return values;
        }
        if (raw == null) {
            return column.type() == ColumnType.JSON && !column.nullable() && !column.array() ? "null" : null;
        }
        try {
            return parseText(column, (String) raw);
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException | IndexOutOfBoundsException _) {
            return raw;
        }
    }

    private static @Nullable Object parseText(Column column, String text) {
        return switch (column.type()) {
            case BOOLEAN -> text.equals("true") || text.equals("false") ? Boolean.valueOf(text) : text;
            case INT8, INT16, INT32, INT64 -> Long.valueOf(text);
            case FLOAT32 -> Float.valueOf(text);
            case FLOAT64 -> Double.valueOf(text);
            case DECIMAL -> new BigDecimal(text);
            case MONEY -> parseMoney(text);
            case TEXT, JSON, VIRTUAL -> text;
            case JSON_TEXT -> BinlogJsonFormatter.formatJson(text);
            case BYTES -> HexFormat.of().parseHex(text, text.startsWith("\\x") ? 2 : 0, text.length());
            case BITS -> column.scale() == 1 ? Boolean.valueOf(text.equals("1")) : parseBits(text);
            case DATE -> TemporalConverter.parseDate(text);
            case TIME -> TemporalConverter.parseTime(text, column.scale());
            case ZONED_TIME -> TemporalConverter.parseZonedTime(text);
            case TIMESTAMP -> TemporalConverter.parseTimestamp(text, column.scale());
            case ZONED_TIMESTAMP -> TemporalConverter.parseZonedTimestamp(text, column.scale());
            case INTERVAL -> TemporalConverter.parseInterval(text);
        };
    }

    /** Every locale writes the same digits. */
    private static BigDecimal parseMoney(String text) {
        BigDecimal amount =
                new BigDecimal(new BigInteger(NOT_DIGITS.matcher(text).replaceAll("")), 2);
        return text.contains("-") || text.contains("(") ? amount.negate() : amount;
    }

    /** Returns the bits in little-endian byte order. */
    private static byte[] parseBits(String text) {
        byte[] bytes = new byte[Math.ceilDiv(text.length(), 8)];
        for (int i = 0, end = text.length(); end > 0; i++, end -= 8) {
            bytes[i] = (byte) Integer.parseInt(text, Math.max(0, end - 8), end, 2);
        }
        return bytes;
    }
}
