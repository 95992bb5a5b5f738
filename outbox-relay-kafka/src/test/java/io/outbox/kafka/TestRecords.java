package io.outbox.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.outbox.Header;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.testservers.KafkaCluster;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;

final class TestRecords {

    static final Duration TIMEOUT = Duration.ofSeconds(10);

    private TestRecords() {}

    static OutboxRecord of(String topic, String key, String payload) {
        String id = UUID.randomUUID().toString();
        return new OutboxRecord(
                id, topic, toBytes(key), toBytes(payload), List.of(new Header("id", toBytes(id))), null, null);
    }

    static OutboxRecord inPartition(String topic, int partition) {
        return new OutboxRecord(
                "id", topic, toBytes("key" + partition), toBytes("payload"), List.of(), partition, null);
    }

    static byte[] toBytes(String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }

    static String createTopic(KafkaCluster kafka, int partitions, Map<String, String> configs) {
        String topic = "topic-" + UUID.randomUUID();
        kafka.createTopic(topic, partitions, configs);
        return topic;
    }

    /** Returns the payloads of {@code key} in log order, including duplicates. */
    static List<String> getPayloads(List<ConsumerRecord<byte[], byte[]>> consumed, String key) {
        return consumed.stream()
                .filter(record -> Arrays.equals(record.key(), toBytes(key)))
                .map(record -> new String(record.value(), UTF_8))
                .toList();
    }

    /** Retries the delivery, as the relay would, until every outcome is an {@code expectedType}. */
    static void deliverUntil(
            KafkaSink sink, List<OutboxRecord> records, Duration timeout, Class<? extends Outcome> expectedType) {
        await().atMost(Duration.ofSeconds(60))
                .pollDelay(Duration.ZERO)
                .until(
                        () -> sink.deliver(records, timeout),
                        outcomes -> outcomes.stream().allMatch(expectedType::isInstance));
    }
}
