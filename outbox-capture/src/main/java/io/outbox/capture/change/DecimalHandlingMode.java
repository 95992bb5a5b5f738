package io.outbox.capture.change;

/** How change events encode decimal numbers: the modes of Debezium's {@code decimal.handling.mode}. */
public enum DecimalHandlingMode {
    /** {@code "12.50"}: exact, and readable without a schema. */
    STRING,
    /** {@code 12.5}: a JSON number, which loses the digits past the fifteenth. */
    DOUBLE,
    /** The unscaled value's bytes in Base64. A reader must know the column's scale. */
    PRECISE
}
