package io.outbox.server.dashboard;

import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.outbox.boot.monitoring.OutboxHealthIndicator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Serves /health and /metrics. A component is {@code null} if a {@code management.*} setting disables it. */
public record MonitoringController(
        @Nullable OutboxHealthIndicator indicator, @Nullable PrometheusMeterRegistry meters) {

    /** Omits the details, because the endpoint is unauthenticated. */
    DashboardResponse getHealth() {
        return DashboardResponse.json(
                200,
                Map.of("status", requireEnabled(indicator).health().getStatus().getCode()));
    }

    DashboardResponse scrapeMetrics() {
        return new DashboardResponse(
                200, "text/plain; version=0.0.4", requireEnabled(meters).scrape());
    }

    private static <T> T requireEnabled(@Nullable T component) {
        if (component == null) {
            throw new HttpStatusException(404, "This endpoint is disabled by a management.* setting.");
        }
        return component;
    }
}
