package io.outbox.server.report;

import java.time.Duration;
import java.util.Locale;

/** Formats numbers and durations for display. */
public final class TextFormatter {

    private TextFormatter() {}

    public static String formatNumber(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    public static String formatCount(long number, String noun) {
        return formatNumber(number) + " " + noun + (number == 1 ? "" : "s");
    }

    public static String formatDuration(long seconds) {
        return formatDuration(Duration.ofSeconds(seconds));
    }

    public static String formatDuration(Duration duration) {
        if (duration.toMinutes() < 2) {
            return duration.toSeconds() + " s";
        }
        if (duration.toHours() < 2) {
            return duration.toMinutes() + " min";
        }
        return duration.toDays() < 2 ? duration.toHours() + " h" : duration.toDays() + " d";
    }
}
