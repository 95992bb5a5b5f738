package io.outbox.jdbc.settings;

import io.outbox.jdbc.spi.RangeValidator;

/**
 * Publisher settings.
 *
 * @param maxPendingBytes the maximum memory for the events that one transaction buffers until its commit. All open
 *     transactions together are limited to this value or the default, whichever is greater
 */
public record PublishSettings(long maxPendingBytes) {

    /** A quarter of the maximum heap size. */
    public static final PublishSettings DEFAULTS =
            new PublishSettings(Math.min(Runtime.getRuntime().maxMemory() / 4, 1L << 40));

    public PublishSettings {
        RangeValidator.validate("outbox.publish.max-pending-bytes", maxPendingBytes, 1L << 10, 1L << 40);
    }
}
