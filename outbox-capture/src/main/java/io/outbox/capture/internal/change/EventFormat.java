package io.outbox.capture.internal.change;

import io.outbox.capture.change.DecimalHandlingMode;
import java.util.function.Predicate;

/**
 * The format options of a table's change events.
 *
 * @param tombstones whether a delete is followed by an event with its key and no payload
 * @param excludedColumns matches the columns to omit from {@code before} and {@code after}
 */
public record EventFormat(
        String topicPrefix, DecimalHandlingMode decimals, boolean tombstones, Predicate<String> excludedColumns) {}
