package io.outbox.capture.internal.router;

import static java.util.stream.Collectors.joining;

import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.connect.ConnectConfig;
import io.outbox.capture.internal.connect.ConnectConfigLoader;
import io.outbox.capture.internal.connect.ConnectConverters;
import io.outbox.capture.internal.connect.ConnectFieldFactory;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.Resource;

/** The options in a Debezium connector's file, and its worker's, that affect the events. */
final class DebeziumConnectorConfig {

    private static final String ROUTER = "io.debezium.transforms.outbox.EventRouter";
    private static final Map<String, String> CONNECTOR_NAMES =
            Map.of("PostgresConnector", "postgresql", "MySqlConnector", "mysql", "MariaDbConnector", "mariadb");

    final ConnectConfig file;
    final EventRouterConfig routing;
    final ConnectConverters converters;
    final ConnectFieldFactory fields;
    final boolean capturesUpdates;
    /** The headers that Debezium 3 adds to every record. */
    final Map<String, String> contextHeaders = new LinkedHashMap<>();

    /** The include and exclude lists as text. */
    final String tableSelection;

    private final String prefix;
    private final boolean avroNames;
    private final Predicate<TableName> included;
    private final Predicate<String> routedTopics;

    private DebeziumConnectorConfig(ConnectConfig file, @Nullable ConnectConfig worker) {
        this.file = file;
        String type = file.getString("connector.class", "");
        String kind = CONNECTOR_NAMES.get(type.substring(type.lastIndexOf('.') + 1));
        if (kind == null) {
            throw file.createError(
                    "connector.class",
                    (type.isEmpty() ? "is missing" : "is " + type)
                            + ". The router replaces Debezium's PostgresConnector, MySqlConnector and MariaDbConnector");
        }
        ConnectConfig transform = findRouterConfig(file);
        routing = new EventRouterConfig(transform);
        routedTopics = createTopicPredicate(file, transform);
        fields = new ConnectFieldFactory(file);
        included = createTableFilter(file);
        tableSelection = Stream.of("table", "schema", "database")
                .map(scope -> file.getList(scope + ".include.list", scope + ".whitelist") + " "
                        + file.getList(scope + ".exclude.list", scope + ".blacklist"))
                .collect(joining(" "));

        prefix = Objects.requireNonNullElse(file.findValue("topic.prefix", "database.server.name"), "");
        if (prefix.isEmpty()) {
            throw file.createError("topic.prefix", "is missing");
        }
        // Since 2.0, Debezium does not start without topic.prefix.
        boolean isVersion1 = file.findValue("topic.prefix") == null;
        avroNames = file.getChoice("schema.name.adjustment.mode", isVersion1 ? "avro" : "none", List.of("none", "avro"))
                .equals("avro");
        if (file.getBoolean("extended.headers.enabled", !isVersion1)) {
            contextHeaders.put("__debezium.context.connectorLogicalName", prefix);
            contextHeaders.put("__debezium.context.taskId", "0");
            contextHeaders.put("__debezium.context.connectorName", kind);
            contextHeaders.put("__debezium.context.runId", UUID.randomUUID().toString());
        }
        List<String> skipped = file.getList("skipped.operations");
        if (skipped.contains("c")) {
            throw file.createError("skipped.operations", "skips inserts, so nothing would be routed");
        }
        capturesUpdates = !skipped.contains("u");
        converters = ConnectConverters.of(file, worker);
        UnsupportedOptionValidator.validateOptions(file, worker);
    }

    /**
     * Reads and validates the files.
     *
     * @param worker needed if the connector's file does not name both converters
     * @throws io.outbox.OutboxException if an option is not supported
     */
    static DebeziumConnectorConfig read(Resource connector, @Nullable Resource worker) {
        return new DebeziumConnectorConfig(
                ConnectConfigLoader.read(connector), worker == null ? null : ConnectConfigLoader.read(worker));
    }

    boolean includesTable(TableName table) {
        if (!included.test(table)) {
            return false;
        }
        if (!routedTopics.test(prefix + "." + table.toTopicName())) {
            throw file.createError(
                    "table.include.list",
                    "includes " + table
                            + ", which the router's predicate excludes. Remove it, and add it to outbox.capture.tables for change events");
        }
        return true;
    }

    String getEnvelopeName(TableName table, String route) {
        String name = prefix + "." + table;
        return (avroNames ? name.replaceAll("^\\d|[^\\w.]", "_") : name) + "." + route + ".Value";
    }

    private static ConnectConfig findRouterConfig(ConnectConfig file) {
        List<String> aliases = file.getList("transforms");
        for (String alias : aliases) {
            String type = file.getString("transforms." + alias + ".type", "missing");
            if (!type.equals(ROUTER)) {
                throw file.createError(
                        "transforms." + alias + ".type", "is " + type + ". Outbox supports only " + ROUTER);
            }
        }
        if (aliases.size() != 1) {
            throw file.createError("transforms", "must name one transform, of the type " + ROUTER);
        }
        return file.getSubset("transforms." + aliases.getFirst());
    }

    /** Connectors use a predicate to exclude heartbeats from the router. */
    private static Predicate<String> createTopicPredicate(ConnectConfig file, ConnectConfig transform) {
        boolean negated = transform.getBoolean("negate", false);
        String alias = transform.findValue("predicate");
        if (alias == null) {
            return _ -> true;
        }
        ConnectConfig predicate = file.getSubset("predicates." + alias);
        if (!predicate.getString("type", "").endsWith("TopicNameMatches")) {
            throw predicate.createError(
                    "type", "must be org.apache.kafka.connect.transforms.predicates.TopicNameMatches");
        }
        Pattern topics = predicate.compilePattern("pattern", predicate.getString("pattern", ""), 0);
        return topic -> topics.matcher(topic).matches() != negated;
    }

    private static Predicate<TableName> createTableFilter(ConnectConfig file) {
        Predicate<String> tables = createNameFilter(file, "table");
        Predicate<String> schemas = createNameFilter(file, "schema").and(createNameFilter(file, "database"));
        return table -> tables.test(table.toString()) && schemas.test(table.schema());
    }

    private static Predicate<String> createNameFilter(ConnectConfig file, String scope) {
        List<Pattern> included = compilePatterns(file, scope + ".include.list", scope + ".whitelist");
        List<Pattern> excluded = compilePatterns(file, scope + ".exclude.list", scope + ".blacklist");
        return name -> (included.isEmpty()
                        || included.stream()
                                .anyMatch(pattern -> pattern.matcher(name).matches()))
                && excluded.stream().noneMatch(pattern -> pattern.matcher(name).matches());
    }

    private static List<Pattern> compilePatterns(ConnectConfig file, String name, String oldName) {
        return file.getList(name, oldName).stream()
                .map(regex -> file.compilePattern(name, regex, Pattern.CASE_INSENSITIVE))
                .toList();
    }
}
