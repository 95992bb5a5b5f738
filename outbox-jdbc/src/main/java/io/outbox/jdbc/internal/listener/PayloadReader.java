package io.outbox.jdbc.internal.listener;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Listener;
import io.outbox.OutboxException;
import io.outbox.PayloadSerializer;
import io.outbox.sink.OutboxRecord;
import java.lang.reflect.Type;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.exc.InvalidDefinitionException;
import tools.jackson.databind.exc.MismatchedInputException;

/** Deserialises payloads. Its errors are stored and logged, so they contain no payload values. */
record PayloadReader(@Nullable PayloadSerializer serializer) {

    /** A cause chain can be cyclic. */
    private static final int MAX_CAUSE_DEPTH = 8;

    private static final boolean JACKSON_PRESENT =
            ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", PayloadReader.class.getClassLoader());

    void validateListener(Listener<?> listener) {
        Type type = listener.payloadType();
        if (type.equals(byte[].class)
                || type.equals(String.class)
                || (serializer != null && serializer.canDeserialize())) {
            return;
        }
        throw new OutboxException("The listener " + listener.subscription() + " receives " + type.getTypeName()
                + ", but "
                + (serializer == null
                        ? "there is no PayloadSerializer. Configure one"
                        : serializer.getClass().getName() + " cannot deserialise. Configure it with a deserializer")
                + ", or receive a byte[] or a String.");
    }

    @Nullable
    Object readPayload(OutboxRecord record, Type type) {
        byte[] payload = record.payload();
        if (payload == null || type.equals(byte[].class)) {
            return payload;
        }
        try {
            return type.equals(String.class) || serializer == null
                    ? UTF_8.newDecoder().decode(ByteBuffer.wrap(payload)).toString()
                    : serializer.deserialize(record.topic(), record.headers(), payload, type);
        } catch (RuntimeException | CharacterCodingException e) {
            throw createException(type, e);
        }
    }

    /** The message lists the cause chain, and the stack trace is that of {@code failure}. */
    private static OutboxException createException(Type type, Throwable failure) {
        List<Throwable> causes = Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSE_DEPTH)
                .toList();
        String description = causes.stream()
                .map(cause ->
                        cause.getClass().getName() + (JACKSON_PRESENT ? JacksonErrors.describeException(cause) : ""))
                .collect(Collectors.joining("; caused by "));
        OutboxException exception = new OutboxException(
                "Cannot read the payload as " + type.getTypeName() + ": " + description,
                causes.stream().filter(PayloadReader::isRetained).findFirst().orElse(null));
        exception.setStackTrace(failure.getStackTrace());
        return exception;
    }

    /** These quote no payload, and the relay classifies them: an unreachable schema registry is an outage. */
    private static boolean isRetained(Throwable cause) {
        return cause instanceof SocketException
                || cause instanceof UnknownHostException
                || cause instanceof HttpConnectTimeoutException
                || cause.getClass().getPackageName().equals("io.outbox");
    }

    /** A separate class, so that it is loaded only if Jackson is on the class path. */
    private static final class JacksonErrors {

        static String describeException(Throwable exception) {
            if (!(exception instanceof JacksonException jackson)) {
                return "";
            }
            StringBuilder description = new StringBuilder(" at $");
            for (JacksonException.Reference reference : jackson.getPath()) {
                if (reference.getPropertyName() == null) {
                    description.append('[').append(reference.getIndex()).append(']');
                } else {
                    // The keys of a map are data.
                    description.append('.').append(reference.from() instanceof Map ? "*" : reference.getPropertyName());
                }
            }
            if (jackson instanceof InvalidDefinitionException) {
                description.append(" (").append(jackson.getOriginalMessage()).append(')');
            } else if (jackson instanceof MismatchedInputException mismatch && mismatch.getTargetType() != null) {
                description
                        .append(" (expected ")
                        .append(mismatch.getTargetType().getTypeName())
                        .append(')');
            }
            return description.toString();
        }
    }
}
