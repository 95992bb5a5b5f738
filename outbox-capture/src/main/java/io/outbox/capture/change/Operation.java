package io.outbox.capture.change;

import java.util.Arrays;

/** The type of a row change. */
public enum Operation {
    INSERT("c"),
    UPDATE("u"),
    DELETE("d"),
    TRUNCATE("t"),
    /** The row was read by a snapshot. */
    READ("r");

    private final String code;

    Operation(String code) {
        this.code = code;
    }

    /** As in a change event's {@code op}. */
    public String code() {
        return code;
    }

    public static Operation of(String code) {
        return Arrays.stream(values())
                .filter(operation -> operation.code.equals(code))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("Unknown operation code: " + code));
    }
}
