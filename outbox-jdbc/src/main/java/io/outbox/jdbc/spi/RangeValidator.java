package io.outbox.jdbc.spi;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Locale;

/** Rejects a setting that is out of range. */
public final class RangeValidator {

    private RangeValidator() {}

    public static <T extends Comparable<T>> void validate(String setting, T value, T min, T max) {
        requireNonNull(value, () -> setting + " must not be null");
        if (value.compareTo(min) < 0 || value.compareTo(max) > 0) {
            throw new IllegalArgumentException(setting + " is " + formatValue(value) + ", but must be between "
                    + formatValue(min) + " and " + formatValue(max) + ".");
        }
    }

    private static String formatValue(Object value) {
        return value instanceof Duration duration
                ? duration.toString().substring(2).toLowerCase(Locale.ROOT)
                : value.toString();
    }
}
