package io.outbox.testservers;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The latency and stall state that all connections of one proxy share. */
final class NetworkConditions {
    private volatile long delayNanos;
    private boolean stalled;

    void setLatency(Duration delay) {
        delayNanos = delay.toNanos();
    }

    synchronized void setStalled(boolean stalled) {
        this.stalled = stalled;
        notifyAll();
    }

    /** Blocks until bytes read at {@code readNanos}, a {@link System#nanoTime()} value, may be forwarded. */
    void awaitForwarding(long readNanos) throws InterruptedException {
        long dueNanos = readNanos + delayNanos;
        for (long remainingNanos = dueNanos - System.nanoTime();
                remainingNanos > 0;
                remainingNanos = dueNanos - System.nanoTime()) {
            TimeUnit.NANOSECONDS.sleep(remainingNanos);
        }
        synchronized (this) {
            while (stalled) {
                wait();
            }
        }
    }
}
