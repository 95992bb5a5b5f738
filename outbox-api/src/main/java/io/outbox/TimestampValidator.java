package io.outbox;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Validates that every supported database can store a timestamp. */
final class TimestampValidator {

    private static final Instant MIN = Instant.parse("1000-01-02T00:00:00Z");
    private static final Instant MAX = Instant.parse("9999-12-30T00:00:00Z");

    private TimestampValidator() {}

    /** Returns {@code time} rounded up to microseconds, so that an event is never due early. */
    static Instant validateTimestamp(Instant time) {
        if (time.isBefore(MIN) || time.isAfter(MAX)) {
            throw new IllegalArgumentException("Timestamp " + time + " must be between " + MIN + " and " + MAX + ".");
        }
        return time.plusNanos(999).truncatedTo(ChronoUnit.MICROS);
    }
}
