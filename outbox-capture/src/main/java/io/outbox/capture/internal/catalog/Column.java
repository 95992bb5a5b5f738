package io.outbox.capture.internal.catalog;

import org.jspecify.annotations.Nullable;

/**
 * A column of a table or view.
 *
 * @param type for an array, the type of its elements
 * @param typeName the database's own short name for that type, such as {@code int4} or {@code varchar}
 * @param declaration the full SQL type
 * @param scale the fractional digits of a number or time, or the length of a bit string; -1 if not fixed
 * @param defaultValue the default expression from the catalog
 * @param id {@code null} if the database has no identifier that survives a rename
 */
public record Column(
        String name,
        ColumnType type,
        boolean array,
        String typeName,
        String declaration,
        int scale,
        boolean nullable,
        @Nullable String defaultValue,
        @Nullable Id id) {

    public record Id(long tableId, int number) {}
}
