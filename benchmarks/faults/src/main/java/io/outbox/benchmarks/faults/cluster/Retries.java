package io.outbox.benchmarks.faults.cluster;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.core.retry.RetryException;
import org.springframework.core.retry.RetryPolicy;
import org.springframework.core.retry.RetryTemplate;
import org.springframework.core.retry.Retryable;

/** Faults overlap, so the run's own calls can meet a server that is down. */
public final class Retries {
    private static final RetryTemplate TEMPLATE = new RetryTemplate(
            RetryPolicy.builder().maxRetries(120).delay(Duration.ofMillis(500)).build());

    private Retries() {}

    public static <T extends @Nullable Object> T get(Retryable<T> call) {
        try {
            return TEMPLATE.execute(call);
        } catch (RetryException e) {
            throw new IllegalStateException("A call still failed after a minute", e.getCause());
        }
    }
}
