package io.outbox.boot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.OutboxException;
import io.outbox.kafka.CloudEventsSettings;
import io.outbox.kafka.CloudEventsSink;
import io.outbox.sink.OutboxSink;
import java.net.URLEncoder;
import java.util.Locale;
import java.util.Optional;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Finds the application's sink bean, and applies {@code outbox.cloud-events.*} to it. */
final class SinkResolver {

    private SinkResolver() {}

    static Optional<OutboxSink> resolveSink(
            ConfigurableListableBeanFactory beans, OutboxProperties properties, String outboxName) {
        OutboxSink sink = beans.getBeanProvider(OutboxSink.class).getIfAvailable();
        if (sink == null && properties.broker() != null) {
            String broker = properties.broker().name().toLowerCase(Locale.ROOT);
            throw new OutboxException("outbox.broker=" + broker + " requires the dependency io.outbox:outbox-relay-"
                    + broker + " and Spring Boot's starter for that broker.");
        }
        if (sink == null || properties.cloudEvents().topics().isEmpty()) {
            return Optional.ofNullable(sink);
        }
        if (!ClassUtils.isPresent("io.outbox.kafka.CloudEventsSink", beans.getBeanClassLoader())) {
            throw new OutboxException("outbox.cloud-events.topics requires the dependency io.outbox:outbox-relay-kafka."
                    + " For another sink, its dependency kafka-clients can be excluded.");
        }
        return Optional.of(CloudEventsSupport.decorateSink(sink, properties.cloudEvents(), outboxName));
    }

    /** A separate class, so that it is loaded only if {@link CloudEventsSink} is present. */
    private static final class CloudEventsSupport {

        static OutboxSink decorateSink(OutboxSink sink, OutboxProperties.CloudEvents properties, String outboxName) {
            String source = properties.source() != null
                    ? properties.source()
                    : "/" + URLEncoder.encode(outboxName, UTF_8).replace("+", "%20");
            String contentType = properties.contentType().isBlank() ? null : properties.contentType();
            return new CloudEventsSink(sink, new CloudEventsSettings(properties.topics(), source, contentType));
        }
    }
}
