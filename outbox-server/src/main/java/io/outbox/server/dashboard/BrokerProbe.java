package io.outbox.server.dashboard;

import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.server.report.ExceptionFormatter;
import io.outbox.sink.OutboxSink;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Detects a broker outage while the queue is empty and the relay sends nothing. It runs only while a client polls. */
final class BrokerProbe {

    private static final Logger log = LoggerFactory.getLogger(BrokerProbe.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    private final Outbox outbox;
    private final @Nullable OutboxSink brokerSink;
    private final Duration interval;
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile @Nullable String error;

    BrokerProbe(Outbox outbox, @Nullable OutboxSink brokerSink, Duration interval) {
        this.outbox = outbox;
        this.brokerSink = brokerSink;
        this.interval = interval;
    }

    /** Returns the error of the last probe without blocking, and starts the next probe if it is due. */
    @Nullable
    String pollError() {
        OutboxSink sink = brokerSink;
        if (sink != null && running.compareAndSet(false, true)) {
            Thread.ofVirtual().name("outbox-broker-probe").start(() -> probe(sink));
        }
        return error;
    }

    private void probe(OutboxSink sink) {
        try {
            try {
                error = outbox.admin().localTopics().contains(RoutingTable.ALL_TOPICS) ? null : findError(sink);
            } catch (RuntimeException e) {
                // The sampler reports database failures.
                log.debug("The broker probe did not run", e);
            }
            Thread.sleep(interval.dividedBy(2));
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        } finally {
            running.set(false);
        }
    }

    private static @Nullable String findError(OutboxSink sink) throws InterruptedException {
        try {
            sink.probe(TIMEOUT);
            return null;
        } catch (RuntimeException e) {
            return ExceptionFormatter.describe(e);
        }
    }
}
