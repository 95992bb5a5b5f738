package io.outbox.jdbc.micrometer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.outbox.Header;
import io.outbox.jdbc.OutboxObserver;
import io.outbox.sink.OutboxRecord;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Propagates trace context through the outbox: pass it to {@code Outbox.observe}. The observation {@code outbox.publish} has the
 * registry's propagator write an event's headers, and {@code outbox.listen} has it read them. The relay only forwards
 * them, so tracing adds no work for each event that goes to the broker.
 */
public final class OutboxTracing implements OutboxObserver {
    private static final String TOPIC = "messaging.destination.name";
    private static final Pattern SPAN_HEADERS = Pattern.compile("traceparent|tracestate|b3|X-B3-(Parent)?SpanId");

    private final ObservationRegistry registry;

    public OutboxTracing(ObservationRegistry registry) {
        this.registry = registry;
    }

    @Override
    public void onPublish(String topic, List<Header> headers) {
        SenderContext<List<Header>> context = new SenderContext<>(OutboxTracing::addHeaderIfAbsent, Kind.PRODUCER);
        context.setCarrier(headers);
        Observation.createNotStarted("outbox.publish", () -> context, registry)
                .contextualName(topic + " publish")
                .highCardinalityKeyValue(TOPIC, topic)
                .start()
                .stop();
    }

    @Override
    public void invokeListener(String subscription, List<OutboxRecord> records, ListenerInvocation call)
            throws Exception {
        String topic = records.getFirst().topic();
        ReceiverContext<List<OutboxRecord>> context =
                new ReceiverContext<>(OutboxTracing::findCommonHeader, Kind.CONSUMER);
        context.setCarrier(records);
        Observation.createNotStarted("outbox.listen", () -> context, registry)
                .contextualName(topic + " process")
                .lowCardinalityKeyValue("subscription", subscription)
                .highCardinalityKeyValue(TOPIC, topic)
                .observeChecked(call::run);
    }

    private static void addHeaderIfAbsent(@Nullable List<Header> headers, String name, String value) {
        if (headers != null && findHeader(headers, name) == null) {
            headers.add(new Header(name, value.getBytes(UTF_8)));
        }
    }

    /** A span has one parent, so a batch of events from several traces starts its own. */
    private static @Nullable String findCommonHeader(List<OutboxRecord> records, String name) {
        String first = findHeader(records.getFirst().headers(), name);
        if (records.size() == 1) {
            return first;
        }
        // Each publish call has its own span, so these headers differ within one trace. The first span is the parent.
        Function<List<Header>, @Nullable String> comparedValue =
                SPAN_HEADERS.matcher(name).matches()
                        ? OutboxTracing::findTraceId
                        : headers -> findHeader(headers, name);
        String expected = comparedValue.apply(records.getFirst().headers());
        return records.stream().allMatch(record -> Objects.equals(expected, comparedValue.apply(record.headers())))
                ? first
                : null;
    }

    /** Reads W3C's {@code version-traceid-spanid-flags}, B3's {@code traceid-spanid}, or B3's separate header. */
    private static @Nullable String findTraceId(List<Header> headers) {
        String traceparent = findHeader(headers, "traceparent");
        if (traceparent != null) {
            return traceparent.replaceFirst("^(\\w+-\\w+).*", "$1");
        }
        String b3 = findHeader(headers, "b3");
        return b3 != null ? b3.replaceFirst("-.*", "") : findHeader(headers, "X-B3-TraceId");
    }

    private static @Nullable String findHeader(List<Header> headers, String name) {
        for (Header header : headers.reversed()) {
            if (header.name().equals(name)) {
                return header.text();
            }
        }
        return null;
    }
}
