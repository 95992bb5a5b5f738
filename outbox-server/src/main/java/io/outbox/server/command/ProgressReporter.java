package io.outbox.server.command;

import io.outbox.server.report.TextFormatter;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Prints the current progress message once per {@code interval}, starting after the first interval. */
final class ProgressReporter implements AutoCloseable {

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private volatile String message = "Connecting to the database";

    ProgressReporter(ConsolePrinter printer, Duration interval) {
        Instant start = Instant.now();
        var _ = timer.scheduleAtFixedRate(
                () -> printer.printDiagnostic(
                        message + " (" + TextFormatter.formatDuration(Duration.between(start, Instant.now())) + ")"),
                interval.toMillis(),
                interval.toMillis(),
                TimeUnit.MILLISECONDS);
    }

    void setMessage(String message) {
        this.message = message;
    }

    @Override
    public void close() {
        timer.close();
    }
}
