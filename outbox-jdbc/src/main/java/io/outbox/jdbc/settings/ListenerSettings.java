package io.outbox.jdbc.settings;

import io.outbox.jdbc.spi.RangeValidator;

/**
 * Listener settings.
 *
 * @param workers the maximum number of connections that all listeners of this process use concurrently
 * @param batchSize the maximum number of events in one transaction; larger batches hold locks longer
 */
public record ListenerSettings(int workers, int batchSize) {

    public static final int DEFAULT_WORKERS = 4;
    public static final int DEFAULT_BATCH_SIZE = 500;
    public static final ListenerSettings DEFAULTS = new ListenerSettings(DEFAULT_WORKERS, DEFAULT_BATCH_SIZE);

    public ListenerSettings {
        RangeValidator.validate("outbox.listeners.workers", workers, 1, 256);
        RangeValidator.validate("outbox.listeners.batch-size", batchSize, 1, 100_000);
    }

    public ListenerSettings withWorkers(int workers) {
        return new ListenerSettings(workers, batchSize);
    }

    public ListenerSettings withBatchSize(int batchSize) {
        return new ListenerSettings(workers, batchSize);
    }

    /** Returns a copy with {@code workers} capped, so that they and the poller use at most half of {@code poolSize}. */
    public ListenerSettings sharing(int poolSize) {
        return withWorkers(Math.clamp(poolSize / 2 - 1, 1, workers));
    }
}
