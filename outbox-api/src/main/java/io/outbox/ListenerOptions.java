package io.outbox;

import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The optional attributes of a {@link Listener}, as {@link OutboxListener} documents them. {@code null} selects the
 * default.
 */
public record ListenerOptions(
        Set<String> types,
        boolean ignoreOtherTypes,
        boolean transactional,
        @Nullable Integer concurrency,
        @Nullable Duration timeout,
        @Nullable Integer maxAttempts,
        Set<String> previousGroups) {

    public static final ListenerOptions DEFAULTS =
            new ListenerOptions(Set.of(), false, true, null, null, null, Set.of());

    private static final int MAX_CONCURRENCY = 10_000;

    public ListenerOptions {
        types = Set.copyOf(types);
        previousGroups = Set.copyOf(previousGroups);
        if (types.stream().anyMatch(String::isBlank)) {
            throw new IllegalArgumentException("types must not contain a blank name.");
        }
        if (concurrency != null && (concurrency < 1 || concurrency > MAX_CONCURRENCY)) {
            throw new IllegalArgumentException(
                    "concurrency must be between 1 and " + MAX_CONCURRENCY + ", but is " + concurrency + ".");
        }
        if (timeout != null && timeout.compareTo(Duration.ofMillis(1)) < 0) {
            throw new IllegalArgumentException("timeout must be at least 1 ms, but is " + timeout + ".");
        }
        if (maxAttempts != null && maxAttempts < 1) {
            throw new IllegalArgumentException("maxAttempts must be at least 1, but is " + maxAttempts + ".");
        }
    }
}
