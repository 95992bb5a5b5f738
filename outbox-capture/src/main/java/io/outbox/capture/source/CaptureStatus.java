package io.outbox.capture.source;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A captured table, polled source or router that the database has stored.
 *
 * @param kind {@code trigger}, {@code poll} or {@code router}
 * @param state a short description of its progress
 * @param problem why its changes may be missing or incomplete, such as a stale trigger; {@code null}  if there is none
 * @param excludedColumns the columns that its events omit
 *
 */
public record CaptureStatus(
        String kind, String name, String state, @Nullable String problem, List<String> excludedColumns) {}
