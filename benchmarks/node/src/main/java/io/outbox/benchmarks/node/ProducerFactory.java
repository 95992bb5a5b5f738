package io.outbox.benchmarks.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Creates Kafka producers for the peers that have none, from their {@code producer.*} properties. */
public record ProducerFactory(Environment environment) {
    public Producer<String, String> create(TuningGoal goal) {
        return create(goal, new StringSerializer());
    }

    public <T> Producer<T, T> create(TuningGoal goal, Serializer<T> serializer) {
        var settings = new HashMap<String, Object>(getSettings("producer", goal));
        settings.put("bootstrap.servers", environment.getRequiredProperty("spring.kafka.bootstrap-servers"));
        settings.put("acks", "all");
        settings.put("interceptor.classes", AcknowledgementRecorder.class.getName());
        return new KafkaProducer<>(settings, serializer, serializer);
    }

    /** The properties under {@code prefix}, overridden by those under {@code latency.prefix} when that is the goal. */
    public Map<String, String> getSettings(String prefix, TuningGoal goal) {
        var settings = new HashMap<>(bindProperties(prefix));
        if (goal == TuningGoal.LATENCY) {
            settings.putAll(bindProperties("latency." + prefix));
        }
        return settings;
    }

    /** With the {@code id} header that Outbox sends too. */
    public static ProducerRecord<String, String> createRecord(String id, Event event) {
        var record = new ProducerRecord<>(event.topic(), event.key(), event.payload());
        record.headers().add("id", id.getBytes(UTF_8));
        return record;
    }

    private Map<String, String> bindProperties(String prefix) {
        return Binder.get(environment)
                .bind(prefix, Bindable.mapOf(String.class, String.class))
                .orElseGet(Map::of);
    }
}
