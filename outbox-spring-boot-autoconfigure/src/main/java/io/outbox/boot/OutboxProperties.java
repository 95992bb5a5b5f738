package io.outbox.boot;

import io.outbox.jdbc.settings.InboxSettings;
import io.outbox.jdbc.settings.ListenerSettings;
import io.outbox.jdbc.settings.PublishSettings;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.rabbitmq.RabbitMqSettings;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.core.env.Environment;
import org.springframework.util.unit.DataSize;

/**
 * The properties under {@code outbox}. An unknown property fails start-up.
 *
 * @param enabled Whether to configure the outbox. If false, there is no bean, schema or thread.
 * @param name Name of the service that owns the schema. It is stored, and start-up fails if a later value differs.
 *     Defaults to spring.application.name, or else "default".
 * @param retention How long delivered events are kept in the history: 0, a duration such as 7d, or "forever". It is
 *     stored for all instances. If not set, the stored value applies, initially 0.
 * @param localTopics Topics that are delivered to listeners only, and not to the broker; "*" for all. They are stored,
 *     and remain local until a command removes them.
 * @param inheritLocalTopics Whether stored local topics apply without being in local-topics. Otherwise their events are
 *     retained for the broker until an operator decides.
 * @param broker Broker to which the relay sends events. Required only if both sinks are present and it is ambiguous.
 * @param kafka Kafka producer properties for the relay, which override those inherited from spring.kafka.
 */
@ConfigurationProperties(prefix = "outbox", ignoreUnknownFields = false)
public record OutboxProperties(
        @DefaultValue("true") boolean enabled,
        @Nullable String name,
        @Nullable String retention,
        @DefaultValue List<String> localTopics,
        @DefaultValue("false") boolean inheritLocalTopics,
        @Nullable Broker broker,
        @DefaultValue Map<String, String> kafka,
        @DefaultValue RabbitMq rabbitmq,
        @DefaultValue CloudEvents cloudEvents,
        @DefaultValue Router router,
        @DefaultValue Schema schema,
        @DefaultValue Publish publish,
        @DefaultValue Relay relay,
        @DefaultValue Listeners listeners,
        @DefaultValue Inbox inbox,
        @DefaultValue @NestedConfigurationProperty CaptureProperties capture,
        @DefaultValue Retry retry) {

    String resolveName(Environment environment) {
        return name != null ? name : environment.getProperty("spring.application.name", "default");
    }

    @Nullable
    Retention toRetention() {
        if (retention == null) {
            return null;
        }
        if (retention.strip().equalsIgnoreCase("forever")) {
            return Retention.FOREVER;
        }
        // Without a unit, Boot would parse 7 as milliseconds, and the history would be purged immediately.
        if (!retention.strip().matches("0|.*[a-zA-Z]")) {
            throw createRetentionException(null);
        }
        Duration duration;
        try {
            duration = DurationStyle.detectAndParse(retention.strip());
        } catch (IllegalArgumentException e) {
            throw createRetentionException(e);
        }
        return Retention.of(duration);
    }

    private IllegalArgumentException createRetentionException(@Nullable Exception cause) {
        return new IllegalArgumentException(
                "outbox.retention is \"" + retention
                        + "\", but must be 0, a duration with a unit such as 7d, or forever.",
                cause);
    }

    /** The brokers that have an auto-configured sink. */
    public enum Broker {
        KAFKA,
        RABBITMQ
    }

    /**
     * The RabbitMQ sink, which inherits its connection properties from spring.rabbitmq.
     *
     * @param exchange Exchange to publish to. The default exchange routes an event to the queue named as its topic.
     * @param contentType Content type of events without a content-type header. Empty omits it.
     * @param maxMessageSize Largest event that publish accepts. It should not exceed the broker's max_message_size.
     */
    public record RabbitMq(
            @Nullable String exchange,

            @DefaultValue(RabbitMqSettings.DEFAULT_CONTENT_TYPE)
            String contentType,

            @DefaultValue(RabbitMqSettings.DEFAULT_MAX_MESSAGE_MEGABYTES + "MB")
            DataSize maxMessageSize) {}

    /**
     * CloudEvents in binary content mode.
     *
     * @param topics Topic names, or patterns with *.
     * @param source Value of the source attribute, a URI reference. Defaults to a slash followed by outbox.name.
     * @param contentType Media type for events without a content-type header. Empty omits the header.
     */
    public record CloudEvents(
            @DefaultValue List<String> topics,
            @Nullable String source,
            @DefaultValue("application/json") String contentType) {}

    /**
     * The Debezium outbox connector to replace.
     *
     * @param connector Path or Spring resource of the connector's unmodified JSON or properties file.
     * @param worker Path or Spring resource of the Kafka Connect worker's file, if it configures the converters.
     */
    public record Router(
            @Nullable String connector, @Nullable String worker) {}

    /**
     * See {@link SchemaSettings}.
     *
     * @param name Schema that contains the outbox's tables. Each service in a shared database needs its own.
     * @param migrate Whether start-up creates and upgrades the tables, which requires DDL privileges.
     */
    public record Schema(
            @DefaultValue(SchemaSettings.DEFAULT_NAME) String name,

            @DefaultValue("" + SchemaSettings.DEFAULT_MIGRATE)
            boolean migrate) {

        SchemaSettings toSettings() {
            return new SchemaSettings(name, migrate);
        }
    }

    /**
     * See {@link PublishSettings}.
     *
     * @param maxPendingBytes Maximum memory for the events that one transaction buffers until its commit. Defaults
     *     to a quarter of the maximum heap size.
     */
    public record Publish(@Nullable DataSize maxPendingBytes) {

        PublishSettings toSettings() {
            return maxPendingBytes == null ? PublishSettings.DEFAULTS : new PublishSettings(maxPendingBytes.toBytes());
        }
    }

    /**
     * See {@link RelaySettings}.
     *
     * @param enabled Whether this process sends events to the broker. If not, another process must.
     * @param workers Maximum number of concurrent rounds to the broker. Capped by the size of a HikariCP pool.
     * @param batchSize Maximum number of events in one round, and so of duplicates from that round after a crash.
     * @param batchBytes Maximum size of one round. A worker uses up to three times this memory.
     * @param pollInterval Maximum interval between polls for events that other processes have published.
     * @param takeoverTime How long an unresponsive relay keeps its lanes. The broker timeout is a third of it. It is
     *     stored for all instances. If not set, the stored value applies, initially 30s.
     */
    public record Relay(
            @DefaultValue("true") boolean enabled,

            @DefaultValue("" + RelaySettings.DEFAULT_WORKERS)
            int workers,

            @DefaultValue("" + RelaySettings.DEFAULT_BATCH_SIZE)
            int batchSize,

            @DefaultValue(RelaySettings.DEFAULT_BATCH_MEGABYTES + "MB")
            DataSize batchBytes,

            @DefaultValue(RelaySettings.DEFAULT_POLL_INTERVAL_MILLIS + "ms")
            Duration pollInterval,

            @Nullable Duration takeoverTime) {

        RelaySettings toSettings() {
            return new RelaySettings(workers, batchSize, batchBytes.toBytes(), pollInterval, takeoverTime);
        }
    }

    /**
     * See {@link RetrySettings}.
     *
     * @param maxAttempts Number of failed attempts after which an event is dead.
     * @param initialDelay Delay after the first failed attempt. It doubles with each further attempt.
     * @param maxDelay Maximum delay between attempts.
     */
    public record Retry(
            @DefaultValue("" + RetrySettings.DEFAULT_MAX_ATTEMPTS)
            int maxAttempts,

            @DefaultValue(RetrySettings.DEFAULT_INITIAL_DELAY_SECONDS + "s")
            Duration initialDelay,

            @DefaultValue(RetrySettings.DEFAULT_MAX_DELAY_MINUTES + "m")
            Duration maxDelay) {

        RetrySettings toSettings() {
            return new RetrySettings(maxAttempts, initialDelay, maxDelay);
        }
    }

    /**
     * See {@link ListenerSettings}.
     *
     * @param workers Maximum number of connections that all listeners use. Capped by the size of a HikariCP pool.
     * @param batchSize Maximum number of events in one transaction. Larger batches hold a listener's locks longer.
     */
    public record Listeners(
            @DefaultValue("" + ListenerSettings.DEFAULT_WORKERS)
            int workers,

            @DefaultValue("" + ListenerSettings.DEFAULT_BATCH_SIZE)
            int batchSize) {
        ListenerSettings toSettings() {
            return new ListenerSettings(workers, batchSize);
        }
    }

    /**
     * See {@link InboxSettings}.
     *
     * @param retention How long an id is stored, in days unless it has a unit. A later duplicate is processed again.
     *     It is stored for all instances. If not set, the stored value applies, initially 30d.
     */
    public record Inbox(
            @DurationUnit(ChronoUnit.DAYS) @Nullable Duration retention) {
        @Nullable
        InboxSettings toSettings() {
            return retention == null ? null : new InboxSettings(retention);
        }
    }
}
