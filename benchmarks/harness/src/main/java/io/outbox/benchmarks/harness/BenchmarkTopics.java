package io.outbox.benchmarks.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.Workload;
import io.outbox.testservers.KafkaProcess;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/** A system's Kafka topics: detects when its events have arrived, and verifies them. */
final class BenchmarkTopics {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    final String prefix = "orders-" + UUID.randomUUID().toString().substring(0, 8);
    final List<String> names;

    private final KafkaProcess kafka;
    private final int partitionsPerTopic;
    private final Map<TopicPartition, OffsetSpec> partitions = new HashMap<>();
    private long deletedRecordCount;

    BenchmarkTopics(KafkaProcess kafka, int count) {
        this.kafka = kafka;
        // The topic names of the change events of the tables t0, t1 and so on.
        names = IntStream.range(0, count)
                .mapToObj(i -> prefix + ".public.t" + i)
                .toList();
        partitionsPerTopic = count == 1 ? 8 : 1;
        names.forEach(name -> IntStream.range(0, partitionsPerTopic)
                .forEach(i -> partitions.put(new TopicPartition(name, i), OffsetSpec.latest())));
    }

    void create(Map<String, String> configs) {
        // The broker creates topics in order, so waiting for the last one waits for all.
        join(kafka.admin()
                .createTopics(names.stream()
                        .skip(1)
                        .map(name -> new NewTopic(name, partitionsPerTopic, (short) 1).configs(configs))
                        .toList())
                .all());
        kafka.createTopic(names.getFirst(), partitionsPerTopic, configs);
    }

    /** A broker syncs files at a partition's first record, which for hundreds of them takes seconds. */
    void primePartitions() {
        try (var producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", kafka.bootstrapServers()),
                new StringSerializer(),
                new StringSerializer())) {
            for (TopicPartition partition : partitions.keySet()) {
                var _ = producer.send(new ProducerRecord<>(partition.topic(), partition.partition(), "", ""));
            }
        }
        deleteRecords();
    }

    /** Returns the time at which the end offsets, which count only acknowledged records, had grown by {@code events}. */
    Instant awaitArrival(long events) {
        long start = System.nanoTime();
        long lastProgress = start;
        long before = 0;
        while (true) {
            long arrived = sum(fetchEndOffsets()) - deletedRecordCount;
            if (arrived >= events) {
                return Instant.now();
            }
            long now = System.nanoTime();
            if (arrived > before) {
                before = arrived;
                lastProgress = now;
            } else if (now - lastProgress > TIMEOUT.toNanos()) {
                throw new IllegalStateException("Delivery stalled at %d of %d events; see %s"
                        .formatted(arrived, events, Benchmarks.TARGET_DIRECTORY.resolve("logs")));
            }
            // Each request takes CPU time from the system under test, so the interval shortens only near the end.
            double remainingNanos = (now - start) * (double) (events - arrived) / Math.max(arrived, 1);
            LockSupport.parkNanos(Math.clamp((long) (remainingNanos / 4), 3_000_000L, 50_000_000L));
        }
    }

    /** Reads the topics with a plain consumer, and throws unless they hold each event once and nothing else. */
    void verifyRecords(Workload workload, Consumer<ConsumerRecord<byte[], byte[]>> observer) {
        var verifier = new DeliveryVerifier(workload);
        kafka.read(names, record -> {
            verifier.add(new Event(record.topic(), new String(record.key(), UTF_8), new String(record.value(), UTF_8)));
            observer.accept(record);
        });
        verifier.verifyComplete();
    }

    /** Does not delete the topics, because a producer keeps requesting the metadata of a deleted topic. */
    void deleteRecords() {
        Map<TopicPartition, Long> ends = fetchEndOffsets();
        var deletions = new HashMap<TopicPartition, RecordsToDelete>();
        ends.forEach((partition, end) -> deletions.put(partition, RecordsToDelete.beforeOffset(end)));
        join(kafka.admin().deleteRecords(deletions).all());
        deletedRecordCount = sum(ends);
    }

    void delete() {
        join(kafka.admin().deleteTopics(names).all());
    }

    private Map<TopicPartition, Long> fetchEndOffsets() {
        var ends = new HashMap<TopicPartition, Long>();
        join(kafka.admin().listOffsets(partitions).all())
                .forEach((partition, end) -> ends.put(partition, end.offset()));
        return ends;
    }

    private static long sum(Map<TopicPartition, Long> offsets) {
        return offsets.values().stream().mapToLong(Long::longValue).sum();
    }

    private static <T> T join(KafkaFuture<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }
}
