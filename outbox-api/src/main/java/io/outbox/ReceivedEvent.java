package io.outbox;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An event that is passed to a listener.
 *
 * @param id the same in every delivery of the event, and in a replay
 * @param key decoded as UTF-8
 * @param headers all headers, including {@code id} and {@code type}
 * @param payload {@code null} for a tombstone
 */
public record ReceivedEvent<T>(
        String id,
        String topic,
        @Nullable String key,
        List<Header> headers,
        @Nullable T payload) {

    public @Nullable String type() {
        return header(Header.TYPE);
    }

    /** The last header of this name, decoded as UTF-8. */
    public @Nullable String header(String name) {
        for (Header header : headers.reversed()) {
            if (header.name().equals(name)) {
                return header.text();
            }
        }
        return null;
    }

    @Override
    public String toString() {
        return "ReceivedEvent[id=" + id + ", topic=" + topic + "]";
    }
}
