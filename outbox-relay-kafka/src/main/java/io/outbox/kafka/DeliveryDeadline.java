package io.outbox.kafka;

import java.time.Duration;
import java.util.function.LongSupplier;

/** Divides a delivery's timeout into eight time slices. The last three are reserved for diagnosis and cleanup. */
final class DeliveryDeadline {

    /** For example, a broker with {@code auto.create.topics.enable} first reports that the topic does not exist. */
    private static final Duration METADATA_PROPAGATION_TIMEOUT = Duration.ofMillis(500);

    private final LongSupplier nanoClock;
    private final long startNanos;
    private final long sliceNanos;

    DeliveryDeadline(Duration timeout, LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        startNanos = nanoClock.getAsLong();
        sliceNanos = timeout.toNanos() / 8;
    }

    Duration getTimeSlices(int sliceCount) {
        return Duration.ofNanos(sliceCount * sliceNanos);
    }

    /** Whether a send that starts now has at least two time slices in which to be acknowledged. */
    boolean allowsSending() {
        return getElapsedNanos() < 3 * sliceNanos;
    }

    boolean allowsWaiting() {
        return getElapsedNanos() < 5 * sliceNanos;
    }

    /** Half of the time for sending is reserved for the topics that do resolve. */
    boolean allowsTopicResolution(long resolutionStartNanos) {
        return getElapsedNanos() - resolutionStartNanos < sliceNanos * 3 / 2;
    }

    boolean allowsMetadataPropagation(long resolutionStartNanos) {
        return getElapsedNanos() - resolutionStartNanos < Math.min(METADATA_PROPAGATION_TIMEOUT.toNanos(), sliceNanos);
    }

    /** The monotonic clock advances while a process is suspended, so a relay that resumes stops sending. */
    long getElapsedNanos() {
        return nanoClock.getAsLong() - startNanos;
    }
}
