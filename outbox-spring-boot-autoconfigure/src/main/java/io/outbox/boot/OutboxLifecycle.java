package io.outbox.boot;

import io.outbox.jdbc.Outbox;
import java.util.ArrayList;
import java.util.List;
import org.springframework.context.SmartLifecycle;

/**
 * Starts and stops the relays with the application context. They stop after the web server, which may still publish.
 */
public class OutboxLifecycle implements SmartLifecycle {

    private final List<Outbox> outboxes;
    private volatile boolean running;

    public OutboxLifecycle(List<Outbox> outboxes) {
        this.outboxes = new ArrayList<>(outboxes);
    }

    @Override
    public synchronized void start() {
        outboxes.forEach(Outbox::startRelay);
        running = true;
    }

    @Override
    public synchronized void stop() {
        running = false;
        outboxes.forEach(Outbox::stopRelay);
    }

    synchronized void addOutbox(Outbox outbox) {
        outboxes.add(outbox);
        if (running) {
            outbox.startRelay();
        }
    }

    synchronized void removeOutbox(Outbox outbox) {
        outboxes.remove(outbox);
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Below the phases of web servers and listener containers, and above that of connection pools. */
    @Override
    public int getPhase() {
        return DEFAULT_PHASE / 2;
    }
}
