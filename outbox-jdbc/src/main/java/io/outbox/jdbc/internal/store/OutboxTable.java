package io.outbox.jdbc.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables whose rows are accessed by primary key. A key is a JSON array of numbers and hexadecimal strings. */
public enum OutboxTable {
    LANE("subscription", "lane"),
    EVENT("subscription", "lane", "position"),
    HELD("subscription", "key_digest", "arrival"),
    HELD_KEY("subscription", "key_digest"),
    HISTORY("history_key"),
    DELAYED("id"),
    INBOX("consumer", "id");

    private static final Set<String> BINARY_COLUMNS = Set.of("key_digest", "history_key", "id", "consumer");

    @SuppressWarnings("ImmutableEnumChecker") // List.of
    private final List<String> keyColumns;

    OutboxTable(String... keyColumns) {
        this.keyColumns = List.of(keyColumns);
    }

    public String getQualifiedName() {
        return "io_outbox.outbox_" + name().toLowerCase(Locale.ROOT);
    }

    public List<String> getKeyColumns() {
        return keyColumns;
    }

    public static boolean isBinaryColumn(String keyColumn) {
        return BINARY_COLUMNS.contains(keyColumn);
    }

    public static String formatKey(Object... values) {
        StringJoiner key = new StringJoiner(",", "[", "]");
        for (Object value : values) {
            key.add(value instanceof byte[] bytes ? '"' + HexFormat.of().formatHex(bytes) + '"' : value.toString());
        }
        return key.toString();
    }

    static @Nullable Object[] parseKey(String key) {
        return Stream.of(key.substring(1, key.length() - 1).split(","))
                .map(value -> value.startsWith("\"")
                        ? HexFormat.of().parseHex(value, 1, value.length() - 1)
                        : (Object) Long.valueOf(value))
                .toArray();
    }

    String getKeyCondition() {
        return "e." + String.join(" = ? AND e.", keyColumns) + " = ?";
    }

    /** Returns the columns of {@code e} that {@link #readKey} reads. */
    String getKeySelectList() {
        return "e." + String.join(", e.", keyColumns);
    }

    String readKey(ResultSet row, int firstColumn) throws SQLException {
        Object[] values = new Object[keyColumns.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] =
                    isBinaryColumn(keyColumns.get(i)) ? row.getBytes(firstColumn + i) : row.getLong(firstColumn + i);
        }
        return formatKey(values);
    }
}
