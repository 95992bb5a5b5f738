package io.outbox.server.command;

import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import org.springframework.boot.convert.DurationStyle;
import picocli.CommandLine.TypeConversionException;

/** Parses time arguments. To avoid ambiguity, a duration requires a unit and a timestamp a UTC offset. */
final class TimeArgumentParser {

    private static final String DURATION = "\\d{1,9}(ms|s|m|h|d)";

    private TimeArgumentParser() {}

    static Duration parseDuration(String text) {
        if (!text.matches(DURATION)) {
            throw new TypeConversionException("'" + text + "' is not a duration such as 90s, 15m, 2h or 7d");
        }
        return DurationStyle.SIMPLE.parse(text);
    }

    static Instant parseInstant(String text) {
        if (text.matches(DURATION)) {
            return Instant.now().minus(parseDuration(text));
        }
        try {
            // Also accepts a space as the separator, which is psql's output format.
            return OffsetDateTime.parse(text.replace(' ', 'T')).toInstant();
        } catch (DateTimeParseException _) {
            throw new TypeConversionException("'" + text + "' is neither a time with an offset, such as"
                    + " 2027-01-05T14:30:00Z, nor a relative time, such as 2h");
        }
    }
}
