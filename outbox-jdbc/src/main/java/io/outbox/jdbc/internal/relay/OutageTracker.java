package io.outbox.jdbc.internal.relay;

import io.outbox.jdbc.internal.delivery.FailureClassifier;
import io.outbox.jdbc.internal.delivery.RetryPolicy;
import io.outbox.jdbc.internal.observability.RateLimiter;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the failure state of each task. Tasks that fail for the same resource share one warning when its outage begins,
 * a rare reminder, and one line when it ends. Thread-safe.
 */
final class OutageTracker {

    private static final Logger log = LoggerFactory.getLogger(OutageTracker.class);
    private static final String DATABASE = "The database";
    static final Duration REMINDER_PERIOD = Duration.ofMinutes(10);
    private static final Duration INITIAL_DELAY = Duration.ofMillis(100);
    static final Duration MAX_DELAY = Duration.ofSeconds(5);

    private final LongSupplier nanoClock;
    private final Set<Task> failingTasks = new HashSet<>();
    private final Map<String, Long> warningTimeByResource = new HashMap<>();
    private final Map<String, RateLimiter> logLimiterByResource = new HashMap<>();

    OutageTracker(LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
    }

    /** @param name the key of the task in {@link #getOutages} */
    Task createTask(String name, Duration maxDelay) {
        return new Task(name, maxDelay);
    }

    /** Returns the cause for each task that is failing. */
    synchronized Map<String, String> getOutages() {
        Map<String, String> outages = new TreeMap<>();
        failingTasks.forEach(task -> outages.put(task.name, task.cause));
        return outages;
    }

    private void logOutage(String resource, Duration delay, String cause) {
        Long lastWarning = warningTimeByResource.get(resource);
        long now = nanoClock.getAsLong();
        // The limiter quietens a resource that alternates between failure and success.
        if (lastWarning == null
                ? logLimiterByResource
                        .computeIfAbsent(resource, _ -> new RateLimiter(3, Duration.ofMinutes(1), nanoClock))
                        .tryAcquire()
                : now - lastWarning >= REMINDER_PERIOD.toNanos()) {
            warningTimeByResource.put(resource, now);
            log.warn(
                    "{} is unavailable; retrying in {} ms. Undelivered events remain in the database. Cause: {}",
                    resource,
                    delay.toMillis(),
                    cause);
        }
    }

    private void logRecoveries() {
        for (String resource : List.copyOf(warningTimeByResource.keySet())) {
            if (failingTasks.stream().noneMatch(task -> task.resource.equals(resource))) {
                warningTimeByResource.remove(resource);
                log.info("{} is available again.", resource);
            }
        }
    }

    final class Task {
        private final String name;
        private final Duration maxDelay;
        private volatile int failureCount;
        private String resource = "";
        private String cause = "";

        private Task(String name, Duration maxDelay) {
            this.name = name;
            this.maxDelay = maxDelay;
        }

        boolean isFailing() {
            return failureCount > 0;
        }

        /** Records a failure of the outbox's own statements, and returns the delay before the next try. */
        Duration recordFailure(Throwable failure) {
            log.debug("The task {} failed", name, failure);
            return recordFailure(
                    FailureClassifier.isOutage(failure) ? DATABASE : "The outbox task \"" + name + "\"",
                    FailureClassifier.describe(failure));
        }

        /** Returns the delay before the next try. */
        Duration recordFailure(String failedResource, String error) {
            synchronized (OutageTracker.this) {
                Duration delay = RetryPolicy.computeDelay(INITIAL_DELAY, failureCount, maxDelay);
                failureCount = Math.min(failureCount + 1, Integer.SIZE);
                resource = failedResource;
                cause = error;
                failingTasks.add(this);
                logOutage(failedResource, delay, error);
                return delay;
            }
        }

        void recordSuccess() {
            if (isFailing()) {
                synchronized (OutageTracker.this) {
                    failureCount = 0;
                    failingTasks.remove(this);
                    logRecoveries();
                }
            }
        }
    }
}
