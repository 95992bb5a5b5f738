package io.outbox.capture.internal.catalog;

/** How a column's text is parsed. */
public enum ColumnType {
    BOOLEAN,
    INT8,
    INT16,
    INT32,
    INT64,
    FLOAT32,
    FLOAT64,
    DECIMAL,
    /** In any locale's notation. */
    MONEY,
    /** Also every type without a specific conversion. */
    TEXT,
    /** Hexadecimal, optionally prefixed by {@code \x}. */
    BYTES,
    /** Zeros and ones. */
    BITS,
    /** JSON that is nested in the row image. */
    JSON,
    /** JSON that the row image contains as a string. */
    JSON_TEXT,
    DATE,
    TIME,
    ZONED_TIME,
    TIMESTAMP,
    ZONED_TIMESTAMP,
    /** In PostgreSQL's default style. */
    INTERVAL,
    /** Computed when it is read, so a trigger never sees its value. */
    VIRTUAL
}
