package io.outbox.upgrade;

import java.util.Map;

/** An event as it is published, and as the sink receives it. The key and the payload may be null. */
public record Message(String topic, String key, String payload, Map<String, String> headers) {

    static Message of(String topic, String key, String payload) {
        return new Message(topic, key, payload, Map.of());
    }
}
