package io.outbox.rabbitmq;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import io.outbox.Header;
import io.outbox.sink.OutboxRecord;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Maps a record's id, key and headers to AMQP message properties. */
final class MessageMapper {

    private static final String KEY_HEADER = "outbox-key";
    private static final int PERSISTENT = 2;
    private static final int MAX_SHORT_STRING_BYTES = 255;

    /** A header's name length, value type and value length. */
    private static final int HEADER_OVERHEAD_BYTES = 6;

    /** Covers the framing, the timestamp, the name of the key header, and three short strings. */
    private static final int PROPERTIES_OVERHEAD_BYTES = 1024;

    private MessageMapper() {}

    /**
     * Validates in advance, because the client assigns a sequence number to a message that it then fails to encode.
     *
     * @param maxFrameBytes the connection's {@code frame_max}, or 0 for no limit
     * @throws IllegalArgumentException if AMQP cannot represent the record
     */
    @SuppressWarnings("JavaUtilDate") // The client's API requires it.
    static AMQP.BasicProperties toProperties(OutboxRecord record, String defaultContentType, int maxFrameBytes) {
        var properties = new AMQP.BasicProperties.Builder()
                .deliveryMode(PERSISTENT)
                .messageId(checkShortString("The event id", record.id()))
                .timestamp(record.timestamp() == null ? null : new Date(record.timestamp()));
        if (record.payload() != null && !defaultContentType.isEmpty()) {
            properties.contentType(defaultContentType);
        }
        Map<String, @Nullable Object> headers = new HashMap<>();
        long frameBytes = PROPERTIES_OVERHEAD_BYTES;
        for (Header header : record.headers()) {
            byte[] value = header.value();
            headers.put(checkShortString("A header name", header.name()), value == null ? null : toFieldValue(value));
            frameBytes +=
                    HEADER_OVERHEAD_BYTES + header.name().getBytes(UTF_8).length + (value == null ? 0 : value.length);
            if (value != null && header.name().equals(Header.TYPE)) {
                properties.type(checkShortString("The header type", new String(value, UTF_8)));
            } else if (value != null && header.name().equals("content-type")) {
                properties.contentType(checkShortString("The header content-type", new String(value, UTF_8)));
            }
        }
        if (record.key() != null) {
            headers.put(KEY_HEADER, toFieldValue(record.key()));
            frameBytes += record.key().length;
        }
        if (maxFrameBytes > 0 && frameBytes > maxFrameBytes) {
            throw new IllegalArgumentException("The key and headers need " + frameBytes
                    + " bytes, which exceeds RabbitMQ's frame_max=" + maxFrameBytes + ".");
        }
        return properties.headers(headers).build();
    }

    static String checkShortString(String description, String value) {
        int byteCount = value.getBytes(UTF_8).length;
        if (byteCount > MAX_SHORT_STRING_BYTES) {
            throw new IllegalArgumentException(
                    description + " has " + byteCount + " bytes, but AMQP allows " + MAX_SHORT_STRING_BYTES + ".");
        }
        return value;
    }

    /** Valid UTF-8 becomes a string, which headers exchanges and listeners expect. Other values remain bytes. */
    private static Object toFieldValue(byte[] value) {
        String text = new String(value, UTF_8);
        return Arrays.equals(text.getBytes(UTF_8), value) ? text : value;
    }
}
