package io.outbox.examples.orders;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Counts the orders of each product with a plain consumer. It stores each order's product, because Kafka can redeliver
 * an event, and a snapshot can repeat a row from an earlier event.
 */
public final class ProductCounts implements AutoCloseable {

    private final KafkaConsumer<String, String> consumer;
    private final Map<String, String> products = new HashMap<>();
    private final Map<String, Long> counts = new TreeMap<>();

    public ProductCounts(String bootstrapServers, String topic) {
        consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", bootstrapServers, "auto.offset.reset", "earliest"),
                new StringDeserializer(),
                new StringDeserializer());
        consumer.assign(consumer.partitionsFor(topic).stream()
                .map(info -> new TopicPartition(topic, info.partition()))
                .toList());
    }

    /** Consumes up to the current end offsets, and returns the counts. */
    public Map<String, Long> consumeToEnd() {
        Map<TopicPartition, Long> endOffsets = consumer.endOffsets(consumer.assignment());
        while (endOffsets.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
            consumer.poll(Duration.ofMillis(100)).forEach(this::applyRecord);
        }
        return new TreeMap<>(counts);
    }

    private void applyRecord(ConsumerRecord<String, String> record) {
        String previousProduct = products.remove(record.key());
        if (previousProduct != null) {
            counts.computeIfPresent(previousProduct, (_, count) -> count == 1 ? null : count - 1);
        }
        JsonNode row = record.value() == null
                ? null
                : JsonMapper.shared().readTree(record.value()).get("after");
        if (row != null && row.isObject()) {
            products.put(record.key(), row.get("product").asString());
            counts.merge(row.get("product").asString(), 1L, Long::sum);
        }
    }

    @Override
    public void close() {
        consumer.close();
    }
}
