package io.outbox.capture.internal.connect;

import io.outbox.capture.internal.catalog.Column;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;

/** Maps columns to the schemas and values that Debezium uses under a connector's options. */
public final class ConnectFieldFactory {

    public static final String MILLIS = "io.debezium.time.Timestamp";
    public static final String MICROS = "io.debezium.time.MicroTimestamp";

    /** Marks a string whose Debezium schema has parameters that our catalog lacks, such as an enum's values. */
    private static final String APPROXIMATE = "io.outbox.Text";

    private static final Set<String> PLAIN_TEXT =
            Set.of("text", "varchar", "bpchar", "char", "citext", "tinytext", "mediumtext", "longtext");
    private static final Set<String> NOT_TEXT =
            Set.of("hstore", "point", "geometry", "geography", "vector", "halfvec", "sparsevec");

    private final String decimals;
    private final String binary;
    private final boolean connectTimes;

    public ConnectFieldFactory(ConnectConfig connector) {
        decimals = connector.getChoice("decimal.handling.mode", "precise", "double", "string");
        binary = connector.getChoice("binary.handling.mode", "bytes", "base64", "base64-url-safe", "hex");
        connectTimes = connector
                .getChoice("time.precision.mode", "adaptive", "adaptive_time_microseconds", "connect")
                .equals("connect");
    }

    /** Throws a {@link DataException} for a type that is not supported. */
    public ConnectField createField(Column column) {
        Mapping mapping = createMapping(column);
        SchemaBuilder schema =
                column.array() ? SchemaBuilder.array(mapping.schema().optional().build()) : mapping.schema();
        if (column.nullable()) {
            schema.optional();
        }
        String raw = ColumnDefaultParser.parseDefault(column);
        if (schema.type() != Schema.Type.STRUCT && raw != null) {
            try {
                Object value = new ConnectField(column, schema, mapping.conversion()).convertRawValue(raw);
                if (value != null) {
                    schema.defaultValue(value);
                }
            } catch (DataException _) {
                // An expression, which Debezium does not evaluate either.
            }
        }
        return new ConnectField(column, schema.build(), mapping.conversion());
    }

    static boolean isBinary(Schema schema) {
        return schema.type() == Schema.Type.BYTES && schema.name() == null;
    }

    static boolean isApproximate(Schema schema) {
        return APPROXIMATE.equals((schema.type() == Schema.Type.ARRAY ? schema.valueSchema() : schema).name());
    }

    private Mapping createMapping(Column column) {
        return switch (column.type()) {
            case BOOLEAN -> new Mapping(SchemaBuilder.bool(), Boolean.class::cast);
            case INT8 -> new Mapping(SchemaBuilder.int8(), value -> ((Long) value).byteValue());
            case INT16 -> new Mapping(SchemaBuilder.int16(), value -> ((Long) value).shortValue());
            case INT32 -> new Mapping(SchemaBuilder.int32(), value -> Math.toIntExact((Long) value));
            case INT64 -> new Mapping(SchemaBuilder.int64(), Long.class::cast);
            case FLOAT32 -> new Mapping(SchemaBuilder.float32(), Float.class::cast);
            case FLOAT64 -> new Mapping(SchemaBuilder.float64(), Double.class::cast);
            case DECIMAL -> createDecimalMapping(column);
            case BYTES -> createBytesMapping();
            case TEXT -> createTextMapping(column);
            case JSON, JSON_TEXT -> createStringMapping("io.debezium.data.Json");
            case ZONED_TIMESTAMP -> createStringMapping("io.debezium.time.ZonedTimestamp");
            case DATE ->
                connectTimes
                        ? new Mapping(Date.builder(), days -> Date.toLogical(Date.SCHEMA, Math.toIntExact((Long) days)))
                        : new Mapping(
                                withName(SchemaBuilder.int32(), "io.debezium.time.Date"),
                                days -> Math.toIntExact((Long) days));
            case TIMESTAMP -> createTimestampMapping(column.scale() <= 3);
            default -> throw createTypeError(column);
        };
    }

    private Mapping createTimestampMapping(boolean millis) {
        return connectTimes
                ? new Mapping(
                        Timestamp.builder(),
                        time -> Timestamp.toLogical(Timestamp.SCHEMA, Math.floorDiv((Long) time, millis ? 1 : 1000)))
                : new Mapping(withName(SchemaBuilder.int64(), millis ? MILLIS : MICROS), Long.class::cast);
    }

    private Mapping createDecimalMapping(Column column) {
        if (decimals.equals("string")) {
            return new Mapping(SchemaBuilder.string(), value -> ((BigDecimal) value).toPlainString());
        }
        if (decimals.equals("double")) {
            return new Mapping(SchemaBuilder.float64(), value -> ((BigDecimal) value).doubleValue());
        }
        if (column.scale() >= 0) {
            String precision = column.declaration().replaceFirst("\\D*(\\d*).*", "$1");
            return new Mapping(
                    Decimal.builder(column.scale()).parameter("connect.decimal.precision", precision),
                    value -> ((BigDecimal) value).setScale(column.scale()));
        }
        SchemaBuilder schema = withName(SchemaBuilder.struct(), "io.debezium.data.VariableScaleDecimal")
                .doc("Variable scaled decimal")
                .field("scale", Schema.INT32_SCHEMA)
                .field("value", Schema.BYTES_SCHEMA);
        return new Mapping(
                schema,
                value -> new Struct(schema.build())
                        .put("scale", ((BigDecimal) value).scale())
                        .put("value", ((BigDecimal) value).unscaledValue().toByteArray()));
    }

    private Mapping createBytesMapping() {
        return switch (binary) {
            case "base64" ->
                new Mapping(SchemaBuilder.string(), value -> Base64.getEncoder().encodeToString((byte[]) value));
            case "base64-url-safe" ->
                new Mapping(
                        SchemaBuilder.string(), value -> Base64.getUrlEncoder().encodeToString((byte[]) value));
            case "hex" ->
                new Mapping(SchemaBuilder.string(), value -> HexFormat.of().formatHex((byte[]) value));
            default -> new Mapping(SchemaBuilder.bytes(), value -> ByteBuffer.wrap((byte[]) value));
        };
    }

    private static Mapping createTextMapping(Column column) {
        if (NOT_TEXT.contains(column.typeName())) {
            throw createTypeError(column);
        }
        return switch (column.typeName()) {
            case "uuid" -> createStringMapping("io.debezium.data.Uuid");
            case "xml" -> createStringMapping("io.debezium.data.Xml");
            case String name when PLAIN_TEXT.contains(name) -> new Mapping(SchemaBuilder.string(), String.class::cast);
            default -> createStringMapping(APPROXIMATE);
        };
    }

    private static Mapping createStringMapping(String name) {
        return new Mapping(withName(SchemaBuilder.string(), name), String.class::cast);
    }

    private static SchemaBuilder withName(SchemaBuilder schema, String name) {
        return schema.name(name).version(1);
    }

    private static DataException createTypeError(Column column) {
        return new DataException("the router does not support its type, " + column.declaration());
    }

    private record Mapping(SchemaBuilder schema, UnaryOperator<Object> conversion) {}
}
