package io.outbox.capture.internal.connect;

import java.nio.ByteBuffer;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** The serializing side of a Kafka Connect converter. Thread-safe. */
public record ConverterAdapter(
        Writer writer, Kind kind, @Nullable ConverterAdapter delegate) {

    enum Kind {
        TEXT,
        JSON,
        JSON_WITH_SCHEMA,
        HEADER,
        BINARY
    }

    interface Writer {
        byte @Nullable [] write(String topic, @Nullable Schema schema, @Nullable Object value);
    }

    ConverterAdapter(Writer writer, Kind kind) {
        this(writer, kind, null);
    }

    /** Passes bytes through unchanged, and delegates all other types. */
    static ConverterAdapter binary(@Nullable ConverterAdapter delegate) {
        return new ConverterAdapter(
                (_, _, value) -> value == null ? null : Utils.toArray((ByteBuffer) value), Kind.BINARY, delegate);
    }

    public byte @Nullable [] encode(String topic, @Nullable Schema schema, @Nullable Object value) {
        // A decimal's schema type is BYTES, so a binary converter does not delegate a null decimal.
        boolean useThisWriter = value == null && schema != null && schema.type() == Schema.Type.BYTES;
        return (useThisWriter ? this : selectForSchema(schema)).writer.write(topic, schema, value);
    }

    /** Throws a {@link DataException} unless values of {@code schema} serialize losslessly and as in Debezium. */
    public void checkSchema(Schema schema, boolean inEnvelope) {
        Kind used = inEnvelope ? selectForNonBinary().kind : selectForSchema(schema).kind;
        if (used == Kind.TEXT && ConnectFieldFactory.isBinary(schema)) {
            throw new DataException("StringConverter would send the name of a Java class in place of its bytes");
        }
        if (used == Kind.JSON_WITH_SCHEMA && ConnectFieldFactory.isApproximate(schema)) {
            throw new DataException("Outbox cannot write the schema of its type, which schemas.enable asks for");
        }
    }

    private ConverterAdapter selectForSchema(@Nullable Schema schema) {
        return schema == null || ConnectFieldFactory.isBinary(schema) ? this : selectForNonBinary();
    }

    private ConverterAdapter selectForNonBinary() {
        if (kind != Kind.BINARY) {
            return this;
        }
        if (delegate == null) {
            throw new DataException("it is not binary, and the binary converter has no delegate.converter.type");
        }
        return delegate.selectForNonBinary();
    }
}
