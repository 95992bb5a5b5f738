package io.outbox.server.dashboard;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.outbox.OutboxException;
import io.outbox.jdbc.Outbox;
import io.outbox.server.report.ExceptionFormatter;
import java.io.IOException;
import java.util.Map;

/** Dispatches requests by method and path. */
final class RequestRouter implements HttpHandler {

    private final RequestAuthorizer authorizer;
    private final BacklogSampler sampler;
    private final HeldEventController events;
    private final MonitoringController monitoring;

    RequestRouter(
            RequestAuthorizer authorizer, Outbox outbox, BacklogSampler sampler, MonitoringController monitoring) {
        this.authorizer = authorizer;
        this.sampler = sampler;
        this.events = new HeldEventController(outbox);
        this.monitoring = monitoring;
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            DashboardResponse response;
            try {
                response = route(exchange);
            } catch (RuntimeException e) {
                int status = switch (e) {
                    case HttpStatusException rejection -> rejection.status;
                    case IllegalArgumentException _, OutboxException _ -> 400;
                    default -> 503;
                };
                response = DashboardResponse.json(status, Map.of("error", ExceptionFormatter.describe(e)));
            }
            response.send(exchange);
        }
    }

    private DashboardResponse route(HttpExchange exchange) {
        String route =
                exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath();
        if (route.equals("GET /health")) {
            // Probes are unauthenticated.
            return monitoring.getHealth();
        }
        authorizer.authorize(exchange);
        QueryParameters query = QueryParameters.of(exchange.getRequestURI());
        return switch (route) {
            case "GET /" -> DashboardResponse.file("index.html", "text/html");
            case "GET /dashboard.css" -> DashboardResponse.file("dashboard.css", "text/css");
            case "GET /icon.svg" -> DashboardResponse.file("icon.svg", "image/svg+xml");
            case "GET /dashboard.js", "GET /chart.js", "GET /held-events.js", "GET /common.js" ->
                DashboardResponse.file(route.substring("GET /".length()), "text/javascript");
            case "GET /metrics" -> monitoring.scrapeMetrics();
            case "GET /api/status" ->
                DashboardResponse.json(200, sampler.getReportSince(Long.parseLong(query.get("since", "0"))));
            case "GET /api/held" -> DashboardResponse.json(200, events.listEvents(query));
            case "GET /api/event" -> DashboardResponse.json(200, events.getEvent(query));
            case "POST /api/action" -> {
                String outcome =
                        events.executeAction(query, exchange.getRemoteAddress().getAddress());
                sampler.takeSample();
                yield DashboardResponse.json(200, Map.of("outcome", outcome));
            }
            default -> throw new HttpStatusException(404, "No handler matches this method and path.");
        };
    }
}
