package io.outbox.kafka;

import static java.util.stream.Collectors.joining;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The topics whose events are sent as CloudEvents, and the attributes of those events.
 *
 * @param topics names, or patterns with {@code *}
 * @param source a URI reference for the attribute {@code source}
 * @param contentType for events without a header {@code content-type}; {@code null} sends none
 */
public record CloudEventsSettings(
        List<String> topics, String source, @Nullable String contentType) {

    public CloudEventsSettings {
        topics = topics.stream().map(String::strip).toList();
        for (String topic : topics) {
            if (!topic.matches("[a-zA-Z0-9._*-]+")) {
                throw new IllegalArgumentException("outbox.cloud-events.topics has \"" + topic
                        + "\", which is neither a topic name nor a pattern with *.");
            }
        }
        if (source.isEmpty() || !isUriReference(source)) {
            throw new IllegalArgumentException("outbox.cloud-events.source is \"" + source
                    + "\", but must be a URI reference such as /shop/orders or urn:acme:shop.");
        }
        // With application/cloudevents, a consumer would parse the payload as a structured-mode CloudEvent.
        if (contentType != null
                && !contentType.matches("(?i)(?!application/cloudevents)[\\w.+-]+/[\\w.+-]+(\\s*;.*)?")) {
            throw new IllegalArgumentException("outbox.cloud-events.content-type is \"" + contentType
                    + "\", but must be the payload's media type, such as application/json.");
        }
    }

    Predicate<String> compileTopicMatcher() {
        return Pattern.compile(topics.stream()
                        .map(topic -> topic.replace(".", "\\.").replace("*", ".*"))
                        .collect(joining("|")))
                .asMatchPredicate();
    }

    private static boolean isUriReference(String text) {
        try {
            return new URI(text).toASCIIString().equals(text);
        } catch (URISyntaxException _) {
            return false;
        }
    }
}
