package io.outbox;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Serialises and deserialises payloads other than {@code byte[]}, {@code String} and {@code null}. Must be thread-safe.
 */
public interface PayloadSerializer {

    /**
     * Runs on the thread that calls {@code publish}.
     *
     * @param headers the event's headers, to which the serialiser may append, for example a schema id
     * @return the bytes to send, or {@code null} for a tombstone
     */
    byte @Nullable [] serialize(String topic, List<Header> headers, Object payload);

    /** Deserialises the output of {@link #serialize}. */
    <T> @Nullable T deserialize(String topic, List<Header> headers, byte[] payload, Class<T> type);

    /** Deserialises to a generic {@code type}. The default implementation ignores the type arguments. */
    default @Nullable Object deserialize(String topic, List<Header> headers, byte[] payload, Type type) {
        return deserialize(topic, headers, payload, (Class<?>)
                (type instanceof ParameterizedType generic ? generic.getRawType() : type));
    }

    /** Returns {@code false} if this only serialises. A listener that needs {@code deserialize} then fails at start-up. */
    default boolean canDeserialize() {
        return true;
    }
}
