package io.outbox.capture.internal.router;

import io.outbox.capture.internal.connect.ConnectConfig;
import io.outbox.capture.internal.connect.JsonPayloadExpander;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The options of Debezium's {@code EventRouter}, with its defaults. */
final class EventRouterConfig {

    private static final String PLACEMENT = "table.fields.additional.placement";

    enum PlacementTarget {
        HEADER,
        ENVELOPE,
        PARTITION
    }

    record Placement(String column, PlacementTarget target, String alias) {}

    final String id;
    final String key;
    /** Debezium 1 takes the key from this column where the key's own is null. */
    final @Nullable String fallbackKey;

    final String payload;
    final String route;
    final @Nullable String timestamp;
    final @Nullable String schemaVersion;
    final List<Placement> placements = new ArrayList<>();
    final boolean placementsMayBeMissing;
    final boolean tombstones;
    final @Nullable JsonPayloadExpander expansion;
    /** {@code warn}, {@code error} or {@code fatal}. */
    final String onUpdate;

    final TraceContextExtractor tracing;

    private final Pattern topicRegex;
    private final String topicReplacement;

    EventRouterConfig(ConnectConfig options) {
        id = options.getString("table.field.event.id", "id");
        key = Objects.requireNonNullElse(
                options.findValue("table.field.event.key", "table.field.event.payload.id"), "aggregateid");
        String payloadId = options.findValue("table.field.event.payload.id");
        fallbackKey = key.equals(payloadId) ? null : payloadId;
        payload = options.getString("table.field.event.payload", "payload");
        route = options.getString("route.by.field", "aggregatetype");
        timestamp = options.findValue("table.field.event.timestamp");
        schemaVersion = options.findValue("table.field.event.schema.version");
        // Debezium accepts this option and never uses it: the type is sent only where a placement says so.
        options.findValue("table.field.event.type");

        options.getList(PLACEMENT).forEach(item -> placements.add(parsePlacement(options, item)));
        placementsMayBeMissing = List.of(
                        options.getChoice("table.field.additional.missing", "error", "ignore")
                                .equals("error"),
                        options.getBoolean("table.fields.additional.error.on.missing", true),
                        options.getBoolean(PLACEMENT + ".error.on.missing", true))
                .contains(false);
        tombstones = options.getBoolean("route.tombstone.on.empty.payload", false);
        JsonPayloadExpander expander = new JsonPayloadExpander(
                !options.getChoice("table.json.payload.null.behavior", "ignore", "optional_bytes")
                        .equals("ignore"),
                !options.getChoice("table.json.payload.empty.array.behavior", "ignore", "optional_string")
                        .equals("ignore"));
        expansion = options.getBoolean("table.expand.json.payload", false) ? expander : null;
        options.getChoice("field.name.adjustment.mode", "none");
        List<String> behaviors = List.of("warn", "error", "fatal");
        onUpdate = options.getChoice(
                "table.op.invalid.behavior",
                options.getChoice("debezium.op.invalid.behavior", "warn", behaviors),
                behaviors);
        tracing = new TraceContextExtractor(options);

        topicRegex = options.compilePattern(
                "route.topic.regex", options.getString("route.topic.regex", "(?<routedByValue>.*)"), 0);
        topicReplacement = options.getString("route.topic.replacement", "outbox.event.${routedByValue}");
        try {
            // The empty alternative matches, so the replacement's groups are looked up now and not at the first event.
            Pattern.compile("|" + topicRegex).matcher("").replaceFirst(topicReplacement);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw options.createError(
                    "route.topic.replacement", "does not match the groups of route.topic.regex: " + e.getMessage());
        }
    }

    /** If the regex does not match {@code routedBy}, that value is the topic. */
    String resolveTopic(String routedBy) {
        Matcher matcher = topicRegex.matcher(routedBy);
        return matcher.matches() ? matcher.replaceFirst(topicReplacement) : routedBy;
    }

    boolean hasEnvelope() {
        return placements.stream().anyMatch(placement -> placement.target() == PlacementTarget.ENVELOPE);
    }

    private static Placement parsePlacement(ConnectConfig options, String item) {
        String[] parts = item.split("\\s*:\\s*", -1);
        if (parts.length < 2 || parts.length > 3 || !parts[1].matches("(?i)header|envelope|partition")) {
            throw options.createError(
                    PLACEMENT,
                    "has \"" + item + "\". Write column:header, column:envelope or"
                            + " column:partition, and then :alias if you need one");
        }
        String alias = parts.length == 3 && !parts[2].isEmpty() ? parts[2] : parts[0];
        return new Placement(parts[0], PlacementTarget.valueOf(parts[1].toUpperCase(Locale.ROOT)), alias);
    }
}
