package io.outbox.jdbc;

import io.outbox.Backlog;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How an outbox was doing a moment ago.
 *
 * @param backlog estimated, and empty if it could not be read
 * @param error why the backlog could not be read
 * @param outages for each subscription whose destination this process cannot use, the cause
 * @param stalls the cause for each subscription or task whose events are due and are not being delivered
 */
public record OutboxStatus(
        List<Backlog> backlog, @Nullable String error, Map<String, String> outages, Map<String, String> stalls) {}
