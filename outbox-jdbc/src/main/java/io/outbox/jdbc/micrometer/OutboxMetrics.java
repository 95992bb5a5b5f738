package io.outbox.jdbc.micrometer;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.outbox.jdbc.Outbox;

/**
 * The meters of one outbox, with the tags {@code outbox} and {@code subscription}. Counters and timers measure this
 * process; gauges report the state of the database.
 */
public final class OutboxMetrics implements MeterBinder {
    private final Outbox outbox;
    private final String name;

    public OutboxMetrics(Outbox outbox) {
        this(outbox, outbox.name());
    }

    /** With another value for the tag {@code outbox}, for a process whose outboxes share a name. */
    public OutboxMetrics(Outbox outbox, String name) {
        this.outbox = outbox;
        this.name = name;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        outbox.observe(new MicrometerOutboxObserver(registry, name, outbox::status));
    }
}
