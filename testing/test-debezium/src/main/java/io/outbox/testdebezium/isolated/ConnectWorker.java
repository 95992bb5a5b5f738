package io.outbox.testdebezium.isolated;

import io.outbox.testdebezium.Message;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.apache.kafka.connect.transforms.Transformation;

/** The steps of a Connect worker between the connector and the producer. */
final class ConnectWorker {
    private final Map<String, String> settings;
    private final Converter keyConverter;
    private final Converter values;
    private final HeaderConverter headers;

    ConnectWorker(Map<String, String> settings) throws ClassNotFoundException {
        this.settings = settings;
        keyConverter = Utils.newInstance(settings.get("key.converter"), Converter.class);
        keyConverter.configure(Utils.entriesWithPrefix(settings, "key.converter."), true);
        values = Utils.newInstance(settings.get("value.converter"), Converter.class);
        values.configure(Utils.entriesWithPrefix(settings, "value.converter."), false);
        headers = Utils.newInstance(
                settings.getOrDefault("header.converter", SimpleHeaderConverter.class.getName()),
                HeaderConverter.class);
        var headerSettings = new HashMap<>(Utils.entriesWithPrefix(settings, "header.converter."));
        headerSettings.put("converter.type", "header");
        headers.configure(headerSettings);
    }

    Optional<Message> send(SourceRecord original) {
        // Transforms add headers in place, and the record serves other workers too.
        SourceRecord record = original.newRecord(
                original.topic(),
                original.kafkaPartition(),
                original.keySchema(),
                original.key(),
                original.valueSchema(),
                original.value(),
                original.timestamp());
        try {
            for (Transformation<SourceRecord> transform : createTransforms()) {
                record = transform.apply(record);
                if (record == null) {
                    return Optional.empty();
                }
            }
            return Optional.of(convert(record));
        } catch (RuntimeException | ClassNotFoundException e) {
            return Optional.of(new Message("", null, null, null, null, List.of(), e.toString()));
        }
    }

    private Message convert(SourceRecord record) {
        String topic = record.topic();
        List<Message.Header> converted = new ArrayList<>();
        for (Header header : record.headers()) {
            converted.add(new Message.Header(
                    header.key(), headers.fromConnectHeader(topic, header.key(), header.schema(), header.value())));
        }
        return new Message(
                topic,
                record.kafkaPartition(),
                record.timestamp(),
                keyConverter.fromConnectData(topic, record.keySchema(), record.key()),
                values.fromConnectData(topic, record.valueSchema(), record.value()),
                converted,
                null);
    }

    /** New for each record, since the event router caches schemas, and its output would depend on earlier records. */
    @SuppressWarnings("unchecked")
    private List<Transformation<SourceRecord>> createTransforms() throws ClassNotFoundException {
        List<Transformation<SourceRecord>> transforms = new ArrayList<>();
        for (String alias : settings.getOrDefault("transforms", "").split(",", -1)) {
            if (!alias.isBlank()) {
                String prefix = "transforms." + alias.strip() + ".";
                Transformation<SourceRecord> transform =
                        Utils.newInstance(settings.get(prefix + "type"), Transformation.class);
                transform.configure(Utils.entriesWithPrefix(settings, prefix));
                transforms.add(transform);
            }
        }
        return transforms;
    }
}
