package io.outbox;

import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries thread-bound context, such as a tenant, MDC keys or a principal, from {@code publish} to the listeners in
 * headers. Events share a listener's transaction or batch only if these headers are equal. Must be thread-safe.
 */
public interface ContextPropagator {

    /** The names of all the headers that carry this context. */
    Set<String> getHeaderNames();

    /**
     * Returns the current thread's context, by header name. Called by {@code publish}. A header that the event already
     * has is not replaced.
     */
    Map<String, String> captureContext();

    /**
     * Runs {@code task} on the current thread with the context restored, and resets the context afterwards. The task
     * includes the listener's whole transaction. An exception counts as a failure of the listener.
     *
     * @param context those of {@link #getHeaderNames} that the event has; empty if it has none
     */
    void runInContext(Map<String, String> context, Runnable task);

    /**
     * Propagates one thread-local value in one header.
     *
     * @param setter receives {@code null} if the event lacks the header, and the previous value after the task
     */
    static ContextPropagator of(
            String headerName, Supplier<@Nullable String> getter, Consumer<@Nullable String> setter) {
        return new SingleHeaderPropagator(headerName, getter, (value, task) -> {
            String previousValue = getter.get();
            setter.accept(value);
            try {
                task.run();
            } finally {
                setter.accept(previousValue);
            }
        });
    }

    /** Propagates a scoped value in one header. It is not bound for an event that lacks the header. */
    static ContextPropagator of(String headerName, ScopedValue<String> scopedValue) {
        return new SingleHeaderPropagator(
                headerName, () -> scopedValue.isBound() ? scopedValue.get() : null, (value, task) -> {
                    if (value == null) {
                        task.run();
                    } else {
                        ScopedValue.where(scopedValue, value).run(task);
                    }
                });
    }
}
