package io.outbox.benchmarks.faults.application;

import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/** A misbehaviour of a listener or a sink. */
public enum CallFault {
    /** One call in each process blocks until the fault ends or the thread is interrupted. */
    HANG(1),
    HANG_IGNORING_INTERRUPTS(1),
    /** Calls set their thread's interrupt flag, and then return or throw. */
    INTERRUPT(4),
    SLOW(Integer.MAX_VALUE),
    /** Calls fail to connect to a downstream service. */
    OUTAGE(Integer.MAX_VALUE);

    /** The message of every injected exception that counts as an attempt. */
    public static final String INJECTED_FAILURE = "Injected failure";

    final int maxCallCount;

    public enum Destination {
        LISTENER,
        SINK
    }

    CallFault(int maxCallCount) {
        this.maxCallCount = maxCallCount;
    }

    /** The line on a process's standard input that activates this fault until {@code end}. */
    public String toCommand(Destination destination, Instant end) {
        return destination + " " + this + " " + end;
    }

    /** The line that a process logs when this fault first affects a call. */
    public String toLogMarker(Destination destination) {
        return "Injected " + this + " into a " + destination + " call";
    }

    void apply(Instant end) throws InterruptedException {
        switch (this) {
            case HANG -> Thread.sleep(Duration.between(Instant.now(), end));
            case HANG_IGNORING_INTERRUPTS -> {
                while (Instant.now().isBefore(end)) {
                    Thread.interrupted();
                    LockSupport.parkUntil(end.toEpochMilli());
                }
            }
            case INTERRUPT -> {
                Thread.currentThread().interrupt();
                if (ThreadLocalRandom.current().nextBoolean()) {
                    throw new IllegalStateException(INJECTED_FAILURE);
                }
            }
            case SLOW -> Thread.sleep(ThreadLocalRandom.current().nextInt(50, 500));
            case OUTAGE -> throw new UncheckedIOException(new ConnectException("Injected outage"));
        }
    }
}
