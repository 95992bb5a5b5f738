package io.outbox.server.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** A request's parameters. */
record QueryParameters(Map<String, String> values) {

    static QueryParameters of(URI uri) {
        Map<String, String> values = new HashMap<>();
        for (String pair : Objects.toString(uri.getRawQuery(), "").split("&", -1)) {
            String[] parts = pair.split("=", 2);
            if (parts.length == 2) {
                values.put(parts[0], URLDecoder.decode(parts[1], UTF_8));
            }
        }
        return new QueryParameters(values);
    }

    String get(String name, String defaultValue) {
        return values.getOrDefault(name, defaultValue);
    }

    String get(String name) {
        String value = values.get(name);
        if (value == null) {
            throw new HttpStatusException(400, "The parameter " + name + " is missing.");
        }
        return value;
    }
}
