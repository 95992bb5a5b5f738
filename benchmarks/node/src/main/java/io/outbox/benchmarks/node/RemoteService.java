package io.outbox.benchmarks.node;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Simulates a remote service whose calls take 50 ms, the same in every system. Static, since each JVM has one. */
public final class RemoteService {
    public static final String PROFILE = "remote";
    public static final int CONCURRENCY = 200;

    private static final Duration CALL_DURATION = Duration.ofMillis(50);
    private static final Duration TIMEOUT = Duration.ofMinutes(10);

    private static final Set<Integer> eventNumbers = ConcurrentHashMap.newKeySet();
    private static final AtomicInteger callCount = new AtomicInteger();
    private static final AtomicInteger runningCount = new AtomicInteger();
    private static final AtomicInteger peakConcurrency = new AtomicInteger();

    /** The calls of one round, of which the last returned at {@code end}. */
    public record Statistics(Instant end, int callCount, int peakConcurrency) implements Serializable {}

    private RemoteService() {}

    public static void sendEvent(@Nullable String payload) {
        peakConcurrency.accumulateAndGet(runningCount.incrementAndGet(), Math::max);
        try {
            Thread.sleep(CALL_DURATION);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        } finally {
            runningCount.decrementAndGet();
        }
        callCount.incrementAndGet();
        eventNumbers.add(Workload.parseEventNumber(requireNonNull(payload)));
    }

    /** Waits until {@code eventCount} distinct events have been sent, and resets the statistics. */
    static Statistics awaitEvents(int eventCount) {
        Instant deadline = Instant.now().plus(TIMEOUT);
        while (eventNumbers.size() < eventCount) {
            if (Instant.now().isAfter(deadline)) {
                throw new IllegalStateException(
                        "%d of %d events were sent after %s".formatted(eventNumbers.size(), eventCount, TIMEOUT));
            }
            LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
        }
        Instant end = Instant.now();
        eventNumbers.clear();
        return new Statistics(end, callCount.getAndSet(0), peakConcurrency.getAndSet(0));
    }
}
