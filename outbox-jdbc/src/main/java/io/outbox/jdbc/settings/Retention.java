package io.outbox.jdbc.settings;

import io.outbox.jdbc.spi.RangeValidator;
import java.time.Duration;

/** The retention policy for delivered events. */
public sealed interface Retention {

    /** Delivered events are deleted. Existing history is not purged. */
    Retention NONE = new None();

    /** Delivered events move to the history, and are never purged. */
    Retention FOREVER = new Forever();

    /** Delivered events move to the history, and are purged after {@code duration}. Zero means {@link #NONE}. */
    static Retention of(Duration duration) {
        return duration.isZero() ? NONE : new Limited(duration);
    }

    record None() implements Retention {}

    record Forever() implements Retention {}

    record Limited(Duration duration) implements Retention {

        public Limited {
            RangeValidator.validate("outbox.retention", duration, Duration.ofSeconds(1), Duration.ofDays(36_500));
        }
    }
}
