package io.outbox.benchmarks.node;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** The work that a listener does for an event, the same in every system. */
public final class CounterUpdate {
    public static final String UPDATE = "UPDATE counter SET events = events + 1, total = total + ? WHERE name = ?";

    private CounterUpdate() {}

    public static Object[] toArguments(@Nullable String key, @Nullable String payload) {
        return new Object[] {Workload.parseEventNumber(requireNonNull(payload)), requireNonNull(key)};
    }
}
