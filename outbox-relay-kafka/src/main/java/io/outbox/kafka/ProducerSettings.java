package io.outbox.kafka;

import static java.util.Objects.requireNonNull;

import io.outbox.sink.SizeLimit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Merges inherited, default and explicit settings, so that none of them can weaken a delivery guarantee. */
final class ProducerSettings {

    private static final String PREFIX = "outbox.kafka.";

    private static final Map<String, EnforcedSetting> ENFORCED = Map.ofEntries(
            enforceSetting("acks", "all", "an event could be lost with its partition's leader"),
            enforceSetting("enable.idempotence", "true", "the producer's own retries would repeat events"),
            enforceSetting("retries", Integer.toString(Integer.MAX_VALUE), "a transient error would fail events"),
            enforceSetting("max.in.flight.requests.per.connection", "1", "a key's events could be reordered"),
            enforceSetting("max.block.ms", "0", "one missing topic would block all others"),
            enforceSetting("partitioner.ignore.keys", "false", "a key's events would be sent to different partitions"),
            enforceSetting("partitioner.class", null, "a key's events could be sent to different partitions"),
            enforceSetting("transactional.id", null, "relays would fence each other"),
            enforceSetting("transaction.two.phase.commit.enable", "false", "the relay uses no Kafka transactions"),
            enforceSetting("key.serializer", ByteArraySerializer.class.getName(), "keys are stored as bytes"),
            enforceSetting(
                    "value.serializer",
                    ByteArraySerializer.class.getName(),
                    "payloads are stored as bytes; configure a PayloadSerializer instead"));

    /**
     * A round is already a batch, so lingering gains nothing, and large batches save requests. A producer refreshes a
     * topic's metadata, and logs a warning if it has been deleted, until {@code metadata.max.idle.ms} expires.
     */
    private static final Map<String, Object> DEFAULTS =
            Map.of("linger.ms", 0, "batch.size", 256 << 10, "client.id", "outbox", "metadata.max.idle.ms", 60_000);

    /** Specific to the application's own records and load. */
    private static final Set<String> NOT_INHERITED =
            Set.of("interceptor.classes", "buffer.memory", "delivery.timeout.ms", "request.timeout.ms");

    /** Setting names that plug-ins define. */
    private static final Pattern PLUGIN_SETTING = Pattern.compile("(sasl|ssl|config\\.providers)(\\..+)?");

    private final Map<String, Object> settings = new HashMap<>();
    private final Map<String, Object> parsed;

    ProducerSettings(Map<String, ?> inherited, Map<String, ?> explicit) {
        explicit.forEach(ProducerSettings::validateSetting);
        settings.putAll(inherited);
        settings.keySet().removeAll(NOT_INHERITED);
        settings.putAll(DEFAULTS);
        settings.putAll(explicit);
        ENFORCED.forEach((name, enforced) -> settings.compute(name, (key, value) -> enforced.value()));
        if (!settings.containsKey("bootstrap.servers")) {
            throw new IllegalArgumentException("Set spring.kafka.bootstrap-servers or outbox.kafka.bootstrap.servers.");
        }
        try {
            parsed = ProducerConfig.configDef().parse(settings);
        } catch (ConfigException e) {
            throw new IllegalArgumentException(
                    e.getMessage() + ". Correct it under " + PREFIX + "* or spring.kafka.*.", e);
        }
        validateDependentSettings();
    }

    private static void validateSetting(String name, Object value) {
        EnforcedSetting enforced = ENFORCED.get(name);
        if (enforced != null && !enforced.allowsValue(name, value)) {
            throw new IllegalArgumentException(
                    PREFIX + name + " cannot be " + value + ": " + enforced.reason() + ". Remove the setting.");
        }
        if (!ProducerConfig.configNames().contains(name)
                && !PLUGIN_SETTING.matcher(name).matches()) {
            throw new IllegalArgumentException(
                    PREFIX + name + " is not a Kafka producer setting. Use Kafka's property names, such as " + PREFIX
                            + "max.request.size. Set a plug-in's properties under spring.kafka.properties.");
        }
    }

    /** Kafka validates these only when a producer is created or a record is sent, which is after start-up. */
    private void validateDependentSettings() {
        long minBufferBytes = Math.max(getLong("max.request.size"), getLong("batch.size"));
        settings.putIfAbsent("buffer.memory", Math.max(getLong("buffer.memory"), 2 * minBufferBytes));
        if (Long.parseLong(String.valueOf(settings.get("buffer.memory")).strip()) < minBufferBytes) {
            throw new IllegalArgumentException(
                    PREFIX + "buffer.memory must be at least " + minBufferBytes + " (max.request.size or batch.size).");
        }
        if (getLong("delivery.timeout.ms") < getLong("linger.ms") + getLong("request.timeout.ms")) {
            throw new IllegalArgumentException(
                    PREFIX + "delivery.timeout.ms must be at least linger.ms + request.timeout.ms.");
        }
        if (getLong("max.request.size") <= SizeLimit.EVENT_OVERHEAD) {
            throw new IllegalArgumentException(
                    PREFIX + "max.request.size must exceed " + SizeLimit.EVENT_OVERHEAD + " bytes.");
        }
        for (String server : getBootstrapServers()) {
            if (Utils.getPort(server) == null) {
                throw new IllegalArgumentException("bootstrap.servers entry \"" + server + "\" must be host:port.");
            }
        }
    }

    int getInt(String name) {
        return (int) getLong(name);
    }

    /** All clients of the sink share it, since a quota matches the exact id. */
    String getClientId() {
        return String.valueOf(parsed.get("client.id"));
    }

    List<String> getBootstrapServers() {
        return ((List<?>) requireNonNull(parsed.get("bootstrap.servers")))
                .stream().map(String::valueOf).toList();
    }

    Map<String, Object> toProducerConfig(int batchBytes) {
        Map<String, Object> producer = new HashMap<>(settings);
        long refreshMillis = PartitionCountTracker.METADATA_REFRESH_INTERVAL.toMillis();
        producer.put("metadata.max.age.ms", Math.min(getLong("metadata.max.age.ms"), refreshMillis));
        producer.put("batch.size", batchBytes);
        return producer;
    }

    /** Returns the connection and security settings for the metadata consumer. */
    Map<String, Object> toMetadataConsumerConfig() {
        Map<String, Object> consumer = new HashMap<>(settings);
        consumer.keySet()
                .removeIf(name -> ProducerConfig.configNames().contains(name)
                        && !ConsumerConfig.configNames().contains(name));
        consumer.keySet().removeAll(Set.of("interceptor.classes", "group.id", "group.instance.id", "group.protocol"));
        consumer.put("key.deserializer", ByteArrayDeserializer.class);
        consumer.put("value.deserializer", ByteArrayDeserializer.class);
        consumer.put("enable.auto.commit", false);
        consumer.put("enable.metrics.push", false);
        // As for a producer, the broker's auto.create.topics.enable decides.
        consumer.put("allow.auto.create.topics", true);
        return consumer;
    }

    private long getLong(String name) {
        return ((Number) requireNonNull(parsed.get(name))).longValue();
    }

    private static Map.Entry<String, EnforcedSetting> enforceSetting(
            String name, @Nullable String value, String reason) {
        return Map.entry(name, new EnforcedSetting(value, reason));
    }

    private record EnforcedSetting(@Nullable String value, String reason) {

        boolean allowsValue(String name, Object configured) {
            String text = configured instanceof Class<?> type
                    ? type.getName()
                    : configured.toString().strip();
            return text.equalsIgnoreCase(value) || (name.equals("acks") && text.equals("-1"));
        }
    }
}
