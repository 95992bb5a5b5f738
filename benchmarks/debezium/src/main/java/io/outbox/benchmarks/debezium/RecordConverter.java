package io.outbox.benchmarks.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Converts the engine's records to Kafka records. */
sealed interface RecordConverter {

    String MARKER_TOPIC = "marker";

    /** The marker's text, or null if {@code change} is no marker. */
    @Nullable
    String extractMarker(SourceRecord change);

    ProducerRecord<byte[], byte[]> convert(SourceRecord change);

    /** Records of the event router, whose keys and values are strings. */
    record Routed() implements RecordConverter {

        @Override
        public @Nullable String extractMarker(SourceRecord change) {
            return change.topic().equals(MARKER_TOPIC) ? (String) change.key() : null;
        }

        @Override
        public ProducerRecord<byte[], byte[]> convert(SourceRecord change) {
            var record = new ProducerRecord<>(change.topic(), toBytes(change.key()), toBytes(change.value()));
            record.headers()
                    .add("id", toBytes(change.headers().lastWithName("id").value()));
            return record;
        }

        private static byte[] toBytes(Object text) {
            return ((String) text).getBytes(UTF_8);
        }
    }

    /** Change events, as JSON without schemas. */
    record Changes(JsonConverter json) implements RecordConverter {

        Changes() {
            this(new JsonConverter());
            json.configure(Map.of("schemas.enable", "false", "schemas.cache.size", "10000"), false);
        }

        @Override
        public @Nullable String extractMarker(SourceRecord change) {
            return change.topic().endsWith(".outbox")
                    ? ((Struct) change.value()).getStruct("after").getString("aggregateid")
                    : null;
        }

        @Override
        public ProducerRecord<byte[], byte[]> convert(SourceRecord change) {
            return new ProducerRecord<>(
                    change.topic(),
                    json.fromConnectData(change.topic(), change.keySchema(), change.key()),
                    json.fromConnectData(change.topic(), change.valueSchema(), change.value()));
        }
    }
}
