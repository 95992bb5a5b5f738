package io.outbox.jdbc;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.outbox.Header;
import io.outbox.PayloadSerializer;
import io.outbox.PublishToOutbox;
import java.lang.reflect.Type;
import java.util.EventObject;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.databind.ObjectMapper;

/** Payloads as JSON, or in whatever format the mapper writes. */
public final class JacksonPayloadSerializer implements PayloadSerializer {

    private final ObjectMapper mapper;
    private final Supplier<ObjectMapper> eventObjectMapper;

    public JacksonPayloadSerializer(ObjectMapper mapper) {
        this.mapper = mapper;
        eventObjectMapper = SingletonSupplier.of(() -> mapper.rebuild()
                .addMixIn(EventObject.class, EventObjectMixIn.class)
                .build());
    }

    @Override
    public byte[] serialize(String topic, List<Header> headers, Object payload) {
        boolean hasSource = payload instanceof EventObject
                && MergedAnnotations.from(payload.getClass(), SearchStrategy.TYPE_HIERARCHY)
                        .isPresent(PublishToOutbox.class);
        return (hasSource ? eventObjectMapper.get() : mapper).writeValueAsBytes(payload);
    }

    @Override
    public <T> @Nullable T deserialize(String topic, List<Header> headers, byte[] payload, Class<T> type) {
        return mapper.readValue(payload, type);
    }

    @Override
    public @Nullable Object deserialize(String topic, List<Header> headers, byte[] payload, Type type) {
        return mapper.readValue(payload, mapper.constructType(type));
    }

    /** The source of an {@code ApplicationEvent} is the bean that raised it, and is not part of the domain event. */
    interface EventObjectMixIn {
        @JsonIgnore
        Object getSource();
    }
}
