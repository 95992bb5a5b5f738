package io.outbox.capture.internal.router;

import io.outbox.capture.internal.connect.ConnectConfig;
import java.io.IOException;
import java.io.StringReader;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** Copies the writer's trace context to event headers. Unlike Debezium, it creates no spans. */
final class TraceContextExtractor {

    private static final List<String> W3C_HEADERS = List.of("traceparent", "tracestate", "baggage");

    private final String column;
    private final boolean json;

    TraceContextExtractor(ConnectConfig options) {
        column = options.getString("tracing.span.context.field", "tracingspancontext");
        json = options.getChoice("tracing.span.context.format", "properties", "json")
                .equals("json");
        // Both concern only Debezium's own spans.
        options.findValue("tracing.operation.name");
        options.getBoolean("tracing.with.context.field.only", true);
    }

    Map<String, String> extractHeaders(Map<String, @Nullable Object> row) {
        Map<?, ?> context = row.get(column) instanceof String text ? parseContext(text) : Map.of();
        Map<String, String> headers = new LinkedHashMap<>();
        for (String name : W3C_HEADERS) {
            if (context.get(name) instanceof String value) {
                headers.put(name, value);
            }
        }
        return headers;
    }

    private Map<?, ?> parseContext(String text) {
        try {
            if (json) {
                return JsonMapper.shared().readValue(text, Object.class) instanceof Map<?, ?> members
                        ? members
                        : Map.of();
            }
            Properties properties = new Properties();
            properties.load(new StringReader(text));
            return properties;
        } catch (IOException | IllegalArgumentException | JacksonException _) {
            // W3C Trace Context has a receiver drop a context that it cannot read, and never the message.
            return Map.of();
        }
    }
}
