package io.outbox.jdbc.internal.relay;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Work that is repeated while the relay runs, on one connection at a time.
 *
 * @param step returns whether to repeat it without the {@code delay}
 */
public record PeriodicTask(String name, Duration delay, BooleanSupplier step) {}
