package io.outbox.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Header;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import io.outbox.sink.SizeLimit;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Sends the events of the configured topics as binary-mode CloudEvents: it adds headers, and changes no key or payload.
 * An existing header is never replaced, and every delivery of an event gets the same attributes.
 */
public final class CloudEventsSink implements OutboxSink {

    /** Covers the header names, the version, the id, the time, and a type of the maximum topic name length. */
    private static final int ATTRIBUTE_OVERHEAD_BYTES = 450;

    private static final Pattern UUID_FORMAT = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final Pattern TIME_ORDERED_UUID =
            Pattern.compile("\\p{XDigit}{8}-\\p{XDigit}{4}-7\\p{XDigit}{3}-\\p{XDigit}{4}-\\p{XDigit}{12}");

    private final OutboxSink sink;
    private final CloudEventsSettings settings;
    private final Predicate<String> topicMatcher;

    /** Closing this instance closes {@code sink}. */
    public CloudEventsSink(OutboxSink sink, CloudEventsSettings settings) {
        this.sink = sink;
        this.settings = settings;
        this.topicMatcher = settings.compileTopicMatcher();
    }

    @Override
    public List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) throws InterruptedException {
        return sink.deliver(records.stream().map(this::addAttributes).toList(), timeout);
    }

    private OutboxRecord addAttributes(OutboxRecord record) {
        if (!topicMatcher.test(record.topic())) {
            return record;
        }
        List<Header> headers = new ArrayList<>(record.headers());
        addHeaderIfAbsent(headers, "ce_specversion", "1.0");
        addHeaderIfAbsent(headers, "ce_id", getUniqueId(record));
        addHeaderIfAbsent(headers, "ce_source", settings.source());
        addHeaderIfAbsent(headers, "ce_type", getType(record));
        addHeaderIfAbsent(headers, "ce_time", getTime(record));
        addHeaderIfAbsent(headers, "content-type", record.payload() == null ? null : settings.contentType());
        return new OutboxRecord(
                record.id(),
                record.topic(),
                record.key(),
                record.payload(),
                headers,
                record.partition(),
                record.timestamp());
    }

    /** A routed row's id, unless it is a UUID, is unique only in its table. A digest distinguishes equal ids. */
    private static String getUniqueId(OutboxRecord record) {
        if (UUID_FORMAT.matcher(record.id()).matches()) {
            return record.id();
        }
        MessageDigest digest = createDigest();
        digest.update(
                (record.topic() + " " + record.timestamp() + " " + Arrays.toString(record.key())).getBytes(UTF_8));
        if (record.payload() != null) {
            digest.update(record.payload());
        }
        return record.id() + "-" + HexFormat.of().formatHex(digest.digest(), 0, 8);
    }

    private static MessageDigest createDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform must provide SHA-256", e);
        }
    }

    private static String getType(OutboxRecord record) {
        for (Header header : record.headers()) {
            String type = header.name().equals(Header.TYPE) ? header.text() : null;
            if (type != null && !type.isEmpty()) {
                return type;
            }
        }
        return record.topic();
    }

    /** Does not use the current time, which would differ between deliveries of one event. */
    private static @Nullable String getTime(OutboxRecord record) {
        Long millis = record.timestamp();
        if (millis == null && TIME_ORDERED_UUID.matcher(record.id()).matches()) {
            millis = UUID.fromString(record.id()).getMostSignificantBits() >>> 16;
        }
        return millis == null ? null : Instant.ofEpochMilli(millis).toString();
    }

    private static void addHeaderIfAbsent(List<Header> headers, String name, @Nullable String value) {
        if (value != null && headers.stream().noneMatch(header -> header.name().equals(name))) {
            headers.add(new Header(name, value.getBytes(UTF_8)));
        }
    }

    @Override
    public void probe(Duration timeout) throws InterruptedException {
        sink.probe(timeout);
    }

    @Override
    public SizeLimit sizeLimit() {
        SizeLimit limit = sink.sizeLimit();
        int addedBytes = ATTRIBUTE_OVERHEAD_BYTES + (settings.source() + settings.contentType()).getBytes(UTF_8).length;
        return new SizeLimit(limit.bytes() - addedBytes, limit.setting());
    }

    @Override
    public void close() {
        sink.close();
    }
}
