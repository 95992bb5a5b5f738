package io.outbox.capture.internal.change;

import static java.time.temporal.ChronoField.NANO_OF_SECOND;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Dates and times as Debezium's default {@code time.precision.mode} gives them. */
final class TemporalConverter {
    private static final Pattern DATE_TIME =
            Pattern.compile("(\\d+)-(\\d\\d)-(\\d\\d)(?:[T ]([\\d:.]+)([+-][\\d:]+)?)?( BC)?");
    private static final Pattern INTERVAL = Pattern.compile(
            "(?:([+-]?\\d+) years? ?)?(?:([+-]?\\d+) mons? ?)?(?:([+-]?\\d+) days? ?)?([+-]?[\\d:.]+)?");
    /** The seconds in each of its first groups. A year has 365.25 days, and a month a twelfth of that. */
    private static final long[] INTERVAL_UNITS = {31_557_600, 2_629_800, 86_400};

    private static final long INFINITY_MILLIS = 9_223_372_036_825_200_000L;
    private static final long MINUS_INFINITY_MILLIS = -9_223_372_036_832_400_000L;
    private static final long MICROS_PER_DAY = 86_400_000_000L;
    private static final int MICRO_DIGITS = 6;
    private static final DateTimeFormatter[] INSTANTS = new DateTimeFormatter[MICRO_DIGITS + 1];

    static {
        for (int digits = 0; digits <= MICRO_DIGITS; digits++) {
            INSTANTS[digits] = new DateTimeFormatterBuilder()
                    .appendPattern("uuuu-MM-dd'T'HH:mm:ss")
                    .appendFraction(NANO_OF_SECOND, digits, 9, true)
                    .appendLiteral('Z')
                    .toFormatter(Locale.ROOT)
                    .withZone(ZoneOffset.UTC);
        }
    }

    private TemporalConverter() {}

    /** Days since the epoch. */
    static @Nullable Long parseDate(String text) {
        if (text.endsWith("infinity")) {
            return (long) (text.startsWith("-") ? Integer.MIN_VALUE : Integer.MAX_VALUE);
        }
        return toEpochDay(matchOrThrow(DATE_TIME, text));
    }

    /** Milliseconds since the epoch if the column holds no more, and otherwise microseconds. */
    static @Nullable Long parseTimestamp(String text, int digits) {
        if (text.endsWith("infinity")) {
            if (digits <= 3) {
                return text.startsWith("-") ? MINUS_INFINITY_MILLIS : INFINITY_MILLIS;
            }
            return text.startsWith("-") ? Long.MIN_VALUE : Long.MAX_VALUE;
        }
        Long micros = toEpochMicros(matchOrThrow(DATE_TIME, text));
        return micros == null ? null : Long.valueOf(toColumnUnit(micros, digits));
    }

    static @Nullable String parseZonedTimestamp(String text, int digits) {
        if (text.endsWith("infinity")) {
            return text;
        }
        Long micros = toEpochMicros(matchOrThrow(DATE_TIME, text));
        return micros == null
                ? null
                : INSTANTS[digits].format(Instant.ofEpochSecond(
                        Math.floorDiv(micros, 1_000_000), Math.floorMod(micros, 1_000_000) * 1000L));
    }

    static long parseTime(String text, int digits) {
        return toColumnUnit(parseMicrosOfDay(text), digits);
    }

    static String parseZonedTime(String text) {
        int zone = Math.max(text.indexOf('+'), text.indexOf('-'));
        return OffsetTime.of(0, 0, 0, 0, ZoneOffset.of(text.substring(zone)))
                .plusNanos(parseMicrosOfDay(text.substring(0, zone)) * 1000)
                .withOffsetSameInstant(ZoneOffset.UTC)
                .format(DateTimeFormatter.ISO_OFFSET_TIME);
    }

    /** Microseconds. */
    static long parseInterval(String text) {
        Matcher parts = matchOrThrow(INTERVAL, text);
        long micros = parts.group(4) == null ? 0 : parseMicrosOfDay(parts.group(4));
        for (int i = 0; i < INTERVAL_UNITS.length; i++) {
            String count = parts.group(i + 1);
            if (count != null) {
                micros =
                        Math.addExact(micros, Math.multiplyExact(Long.parseLong(count), INTERVAL_UNITS[i] * 1_000_000));
            }
        }
        return micros;
    }

    private static long toColumnUnit(long micros, int digits) {
        return digits <= 3 ? Math.floorDiv(micros, 1000) : micros;
    }

    private static @Nullable Long toEpochMicros(Matcher dateTime) {
        Long day = toEpochDay(dateTime);
        if (day == null) {
            return null;
        }
        long offset =
                dateTime.group(5) == null ? 0 : ZoneOffset.of(dateTime.group(5)).getTotalSeconds();
        long time = dateTime.group(4) == null ? 0 : parseMicrosOfDay(dateTime.group(4));
        return Math.addExact(Math.multiplyExact(day, MICROS_PER_DAY), time - offset * 1_000_000);
    }

    /** Returns {@code null} for a MySQL date with a zero month or day. */
    private static @Nullable Long toEpochDay(Matcher dateTime) {
        int year = Integer.parseInt(dateTime.group(1));
        int month = Integer.parseInt(dateTime.group(2));
        int day = Integer.parseInt(dateTime.group(3));
        return month == 0 || day == 0
                ? null
                : LocalDate.of(dateTime.group(6) == null ? year : 1 - year, month, day)
                        .toEpochDay();
    }

    /** MySQL's times can be negative, and longer than a day. */
    private static long parseMicrosOfDay(String text) {
        int colon = text.indexOf(':');
        long minutes =
                Math.abs(Integer.parseInt(text, 0, colon, 10)) * 60L + Integer.parseInt(text, colon + 1, colon + 3, 10);
        long micros = minutes * 60_000_000
                + new BigDecimal(text.substring(colon + 4))
                        .movePointRight(MICRO_DIGITS)
                        .longValueExact();
        return text.startsWith("-") ? -micros : micros;
    }

    private static Matcher matchOrThrow(Pattern pattern, String text) {
        Matcher matcher = pattern.matcher(text);
        if (!matcher.matches()) {
            throw new IllegalArgumentException("Not a date, time or interval");
        }
        return matcher;
    }
}
