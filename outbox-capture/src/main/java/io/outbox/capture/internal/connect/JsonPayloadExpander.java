package io.outbox.capture.internal.connect;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Turns a JSON object into a struct, for {@code table.expand.json.payload}. It fails where Debezium does, since
 * consumers then get the text: on an array that mixes types, even 1 and 1.5, and on an integer past 64 bits.
 *
 * @param includeNulls whether a null member becomes a field of optional bytes
 * @param includeEmptyArrays whether an empty array becomes a field
 */
public record JsonPayloadExpander(boolean includeNulls, boolean includeEmptyArrays) {

    private static final Schema EMPTY_ARRAY = createArraySchema(Schema.OPTIONAL_STRING_SCHEMA);

    /** As lenient as the Jackson 2 in Debezium. */
    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(1000)
                            .build())
                    .build())
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    /** The name is that of the outermost struct. */
    public Optional<SchemaAndValue> expand(String name, String text) {
        if (!text.startsWith("{")) {
            return Optional.empty();
        }
        try {
            JsonNode object = JSON.readTree(text);
            Schema schema = inferObjectSchema(name, object);
            return Optional.of(new SchemaAndValue(schema, toConnectValue(schema, object)));
        } catch (JacksonException | DataException _) {
            return Optional.empty();
        }
    }

    /** Returns {@code null} for a member that is omitted. */
    private @Nullable Schema inferSchema(@Nullable String name, JsonNode node) {
        return switch (node.getNodeType()) {
            case OBJECT -> inferObjectSchema(name, node);
            case ARRAY -> node.isEmpty() ? (includeEmptyArrays ? EMPTY_ARRAY : null) : inferArraySchema(name, node);
            case STRING -> Schema.OPTIONAL_STRING_SCHEMA;
            case BOOLEAN -> Schema.OPTIONAL_BOOLEAN_SCHEMA;
            case NUMBER ->
                node.isInt()
                        ? Schema.OPTIONAL_INT32_SCHEMA
                        : node.isLong() ? Schema.OPTIONAL_INT64_SCHEMA : Schema.OPTIONAL_FLOAT64_SCHEMA;
            default -> includeNulls ? Schema.OPTIONAL_BYTES_SCHEMA : null;
        };
    }

    private Schema inferObjectSchema(@Nullable String name, JsonNode object) {
        SchemaBuilder struct = SchemaBuilder.struct().name(name).optional();
        object.forEachEntry((member, node) -> {
            Schema schema = inferSchema(name == null || name.isBlank() ? member : name + "." + member, node);
            if (schema != null) {
                struct.field(member, schema);
            }
        });
        return struct.build();
    }

    private Schema inferArraySchema(@Nullable String name, JsonNode array) {
        Schema common = null;
        for (JsonNode element : array) {
            Schema schema = inferSchema(element.isObject() ? name : null, element);
            if (schema != null) {
                common = common == null ? schema : mergeSchemas(common, schema);
            }
        }
        if (common == null) {
            throw new DataException("No element has a type");
        }
        return createArraySchema(common);
    }

    @SuppressWarnings(
            "ReferenceEquality") // An array of strings equals EMPTY_ARRAY, but only EMPTY_ARRAY adopts another type.
    private static Schema mergeSchemas(Schema first, Schema second) {
        if (second.type() == Schema.Type.BYTES || (second == EMPTY_ARRAY && first.type() == Schema.Type.ARRAY)) {
            return first;
        }
        if (first.type() == Schema.Type.BYTES || (first == EMPTY_ARRAY && second.type() == Schema.Type.ARRAY)) {
            return second;
        }
        if (first.type() != second.type()) {
            throw new DataException("The elements differ in type");
        }
        if (first.type() == Schema.Type.ARRAY) {
            return createArraySchema(mergeSchemas(first.valueSchema(), second.valueSchema()));
        }
        if (first.type() != Schema.Type.STRUCT || first.equals(second)) {
            return first;
        }
        Map<String, Schema> fields = new LinkedHashMap<>();
        first.fields().forEach(field -> fields.put(field.name(), field.schema()));
        second.fields().forEach(field -> fields.merge(field.name(), field.schema(), JsonPayloadExpander::mergeSchemas));
        SchemaBuilder struct = SchemaBuilder.struct().name(first.name()).optional();
        fields.forEach(struct::field);
        return struct.build();
    }

    private static @Nullable Object toConnectValue(Schema schema, JsonNode node) {
        return switch (node.getNodeType()) {
            case OBJECT -> {
                Struct struct = new Struct(schema);
                node.forEachEntry((member, child) -> {
                    if (schema.field(member) != null) {
                        struct.put(member, toConnectValue(schema.field(member).schema(), child));
                    }
                });
                yield struct;
            }
            case ARRAY -> {
                List<@Nullable Object> elements = new ArrayList<>(node.size());
                node.forEach(element -> elements.add(toConnectValue(schema.valueSchema(), element)));
                yield elements;
            }
            case STRING -> node.stringValue();
            case BOOLEAN -> node.booleanValue();
            case NUMBER -> node.numberValue();
            default -> null;
        };
    }

    private static Schema createArraySchema(Schema elements) {
        return SchemaBuilder.array(elements).optional().build();
    }
}
