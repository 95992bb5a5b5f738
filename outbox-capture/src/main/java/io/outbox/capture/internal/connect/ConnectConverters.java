package io.outbox.capture.internal.connect;

import io.outbox.OutboxException;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.apache.kafka.connect.storage.StringConverter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The converters that a connector gets from Kafka Connect. */
public record ConnectConverters(ConverterAdapter key, ConverterAdapter value, ConverterAdapter header) {

    private static final Logger log = LoggerFactory.getLogger(ConnectConverters.class);

    public static ConnectConverters of(ConnectConfig connector, @Nullable ConnectConfig worker) {
        return new ConnectConverters(
                resolveConverter("key.converter", connector, worker),
                resolveConverter("value.converter", connector, worker),
                resolveConverter("header.converter", connector, worker));
    }

    /** As in Connect, a converter takes its options only from the file that names it. */
    private static ConverterAdapter resolveConverter(
            String role, ConnectConfig connector, @Nullable ConnectConfig worker) {
        String type = connector.findValue(role);
        if (type != null) {
            return createConverter(connector, role, type);
        }
        Map<String, String> ignoredOptions = connector.getSubset(role).toMap();
        if (!ignoredOptions.isEmpty()) {
            log.warn(
                    "{} has {} below {} but does not name that converter, so they have no effect, as in Kafka Connect.",
                    connector,
                    ignoredOptions.keySet(),
                    role);
        }
        String workerType = worker == null ? null : worker.findValue(role);
        if (worker != null && workerType != null) {
            return createConverter(worker, role, workerType);
        }
        if (role.equals("header.converter")) {
            return createHeaderConverter();
        }
        throw new OutboxException(role + " is not in " + connector
                + (worker == null ? ", and outbox.router.worker is not set" : " or in " + worker)
                + ". It determines the serialized bytes, so it has no default. Set outbox.router.worker to"
                + " the Connect worker's file that names it, or add it to the connector's.");
    }

    private static ConverterAdapter createConverter(ConnectConfig file, String role, String type) {
        ConnectConfig options = file.getSubset(role);
        return switch (type) {
            case "org.apache.kafka.connect.storage.StringConverter", "StringConverter", "String" ->
                new ConverterAdapter(
                        configureConverter(new StringConverter(), file, role)::fromConnectData,
                        ConverterAdapter.Kind.TEXT);
            case "org.apache.kafka.connect.json.JsonConverter", "JsonConverter", "Json" ->
                new ConverterAdapter(
                        configureConverter(new JsonConverter(), file, role)::fromConnectData,
                        options.getBoolean("schemas.enable", true)
                                ? ConverterAdapter.Kind.JSON_WITH_SCHEMA
                                : ConverterAdapter.Kind.JSON);
            case "org.apache.kafka.connect.storage.SimpleHeaderConverter", "SimpleHeaderConverter" -> {
                if (!role.equals("header.converter")) {
                    throw file.createError(role, "is " + type + ", which converts only headers");
                }
                yield createHeaderConverter();
            }
            case "org.apache.kafka.connect.converters.ByteArrayConverter",
                    "io.debezium.converters.BinaryDataConverter",
                    "io.debezium.converters.ByteArrayConverter",
                    "io.debezium.converters.ByteBufferConverter",
                    "BinaryDataConverter",
                    "ByteArrayConverter" -> {
                options.toMap();
                String delegate = options.findValue("delegate.converter.type");
                yield ConverterAdapter.binary(
                        delegate == null ? null : createConverter(options, "delegate.converter.type", delegate));
            }
            default ->
                throw file.createError(
                        role,
                        "is " + type + ". Outbox supports StringConverter, JsonConverter,"
                                + " ByteArrayConverter and BinaryDataConverter");
        };
    }

    private static Converter configureConverter(Converter converter, ConnectConfig file, String role) {
        try {
            converter.configure(file.getSubset(role).toMap(), role.startsWith("key"));
            return converter;
        } catch (KafkaException e) {
            throw file.createError(role, "has an option that it does not accept: " + e.getMessage());
        }
    }

    private static ConverterAdapter createHeaderConverter() {
        SimpleHeaderConverter converter = new SimpleHeaderConverter();
        return new ConverterAdapter(
                (topic, schema, value) -> converter.fromConnectHeader(topic, "", schema, value),
                ConverterAdapter.Kind.HEADER);
    }
}
