package io.outbox.jdbc.settings;

import io.outbox.jdbc.spi.RangeValidator;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Relay settings.
 *
 * @param workers the maximum number of concurrent rounds to the sink, each with one connection
 * @param batchSize the maximum number of events in a round, and so of duplicates from that round after a crash
 * @param batchBytes the maximum size of a round of more than one event; a worker uses up to three times this memory
 * @param pollInterval the maximum interval between polls for events that another process has published
 * @param takeoverTime how long an unresponsive relay keeps its lanes; the sink timeout is a third of it. It is stored
 *     for all instances. With {@code null}, the stored value applies, initially 30 seconds
 */
public record RelaySettings(
        int workers,
        int batchSize,
        long batchBytes,
        Duration pollInterval,
        @Nullable Duration takeoverTime) {

    public static final int DEFAULT_WORKERS = 3;
    public static final int DEFAULT_BATCH_SIZE = 4000;
    public static final int DEFAULT_BATCH_MEGABYTES = 8;
    public static final int DEFAULT_POLL_INTERVAL_MILLIS = 100;
    public static final int DEFAULT_TAKEOVER_TIME_SECONDS = 30;
    public static final RelaySettings DEFAULTS = new RelaySettings(
            DEFAULT_WORKERS,
            DEFAULT_BATCH_SIZE,
            DEFAULT_BATCH_MEGABYTES << 20,
            Duration.ofMillis(DEFAULT_POLL_INTERVAL_MILLIS),
            null);

    public RelaySettings {
        RangeValidator.validate("outbox.relay.workers", workers, 1, 16);
        RangeValidator.validate("outbox.relay.batch-size", batchSize, 1, 100_000);
        RangeValidator.validate("outbox.relay.batch-bytes", batchBytes, 1L << 10, 1L << 28);
        RangeValidator.validate("outbox.relay.poll-interval", pollInterval, Duration.ofMillis(1), Duration.ofHours(1));
        if (takeoverTime != null) {
            RangeValidator.validate(
                    "outbox.relay.takeover-time", takeoverTime, Duration.ofSeconds(3), Duration.ofHours(1));
        }
    }

    public RelaySettings withWorkers(int workers) {
        return new RelaySettings(workers, batchSize, batchBytes, pollInterval, takeoverTime);
    }

    public RelaySettings withBatchSize(int batchSize) {
        return new RelaySettings(workers, batchSize, batchBytes, pollInterval, takeoverTime);
    }

    public RelaySettings withBatchBytes(long batchBytes) {
        return new RelaySettings(workers, batchSize, batchBytes, pollInterval, takeoverTime);
    }

    public RelaySettings withPollInterval(Duration pollInterval) {
        return new RelaySettings(workers, batchSize, batchBytes, pollInterval, takeoverTime);
    }

    public RelaySettings withTakeoverTime(Duration takeoverTime) {
        return new RelaySettings(workers, batchSize, batchBytes, pollInterval, takeoverTime);
    }

    /** Returns a copy with {@code workers} capped, so that they and the poller use at most half of {@code poolSize}. */
    public RelaySettings sharing(int poolSize) {
        return withWorkers(Math.clamp(poolSize / 2 - 1, 1, workers));
    }
}
