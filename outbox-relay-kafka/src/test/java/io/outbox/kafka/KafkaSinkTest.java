package io.outbox.kafka;

import static io.outbox.kafka.TestRecords.TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.outbox.Header;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.sink.SizeLimit;
import io.outbox.testservers.KafkaCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.internals.Sender;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

class KafkaSinkTest {

    private final KafkaCluster kafka = KafkaCluster.shared();
    private final Map<String, Object> connectionSettings = Map.of("bootstrap.servers", kafka.bootstrapServers());
    private final KafkaSink sink = KafkaSink.create(connectionSettings);

    @AfterEach
    void closeSink() {
        sink.close();
    }

    @Test
    void recordIsWrittenUnchanged() throws InterruptedException {
        String topic = TestRecords.createTopic(kafka, 3, Map.of());
        long timestamp = Instant.now().minusSeconds(60).toEpochMilli();
        List<Header> headers = List.of(new Header("id", new byte[] {1}), new Header("none", null));

        assertThat(sink.deliver(
                        List.of(new OutboxRecord("1", topic, new byte[] {0}, null, headers, 2, timestamp)), TIMEOUT))
                .containsExactly(Outcome.DELIVERED);

        ConsumerRecord<byte[], byte[]> consumed = kafka.readAll(topic).getFirst();
        assertThat(List.of(consumed.partition(), consumed.timestamp())).isEqualTo(List.of(2, timestamp));
        assertThat(consumed.key()).containsExactly(0);
        assertThat(consumed.value()).isNull();
        assertThat(consumed.headers())
                .map(header -> new Header(header.key(), header.value()))
                .isEqualTo(headers);
    }

    @Test
    void keysArePartitionedAsByKafkaProducer() throws InterruptedException {
        String topic = TestRecords.createTopic(kafka, 7, Map.of());
        List<String> keys =
                IntStream.range(0, 200).mapToObj(i -> i == 0 ? "" : "ключ" + i).toList();
        try (var producer = new KafkaProducer<>(connectionSettings, new StringSerializer(), new StringSerializer())) {
            keys.forEach(key -> {
                var _ = producer.send(new ProducerRecord<>(topic, key, "from-producer"));
            });
        }
        sink.deliver(
                keys.stream()
                        .map(key -> TestRecords.of(topic, key, "from-sink"))
                        .toList(),
                TIMEOUT);

        assertThat(kafka.readAll(topic).stream()
                        .collect(Collectors.groupingBy(
                                record -> record.partition() + new String(record.key(), UTF_8), Collectors.counting()))
                        .values())
                .hasSize(200)
                .containsOnly(2L);
    }

    @Test
    void eventOfMaximumSizeIsDelivered() throws InterruptedException {
        String topic = TestRecords.createTopic(kafka, 1, Map.of());
        String key = "k".repeat(20_000);
        String payload = "x".repeat(sink.sizeLimit().bytes() - SizeLimit.EVENT_OVERHEAD - key.length());

        assertThat(sink.deliver(List.of(TestRecords.of(topic, key, payload)), TIMEOUT))
                .containsExactly(Outcome.DELIVERED);
    }

    @ParameterizedTest
    @ValueSource(ints = {50_000, 2_000_000})
    void oversizedRecordBlocksLaterRecordsOfItsKeyOnly(int size) throws InterruptedException {
        String topic = TestRecords.createTopic(kafka, 1, Map.of("max.message.bytes", "10000"));
        List<OutboxRecord> records = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            records.add(TestRecords.of(topic, "failing-key", i == 500 ? "x".repeat(size) : Integer.toString(i)));
            records.add(TestRecords.of(topic, "otherTopic-key", Integer.toString(i)));
        }

        List<Outcome> outcomes = sink.deliver(records, Duration.ofSeconds(60));

        assertThat(outcomes.get(1000)).asString().contains("Refused", "RecordTooLarge");
        assertThat(outcomes).filteredOn(Outcome.Refused.class::isInstance).hasSize(1);
        assertThat(outcomes).filteredOn(Outcome.DELIVERED::equals).hasSize(2500);
        List<ConsumerRecord<byte[], byte[]>> consumed = kafka.readAll(topic);
        assertThat(TestRecords.getPayloads(consumed, "failing-key").stream().distinct())
                .isEqualTo(createNumberStrings(500));
        assertThat(TestRecords.getPayloads(consumed, "otherTopic-key").stream().distinct())
                .isEqualTo(createNumberStrings(2000));
    }

    @Test
    void nullKeyOnCompactedTopicIsRefusedAndRestOfBatchIsDeliveredInOrder() throws InterruptedException {
        String topic = TestRecords.createTopic(kafka, 1, Map.of("cleanup.policy", "compact"));
        List<OutboxRecord> records = IntStream.range(0, 3000)
                .mapToObj(i -> TestRecords.of(topic, i % 1000 == 300 ? null : "key" + i % 3, i + " ".repeat(500)))
                .toList();

        List<Outcome> outcomes = sink.deliver(records, Duration.ofSeconds(60));

        for (int i = 0; i < records.size(); i++) {
            assertThat(outcomes.get(i))
                    .isInstanceOf(records.get(i).key() == null ? Outcome.Refused.class : Outcome.Delivered.class);
        }
        assertThat(TestRecords.getPayloads(kafka.readAll(topic), "key1").stream()
                        .distinct())
                .map(payload -> Integer.parseInt(payload.strip()))
                .hasSize(999)
                .isSorted();
    }

    @Test
    void invalidTimestampOrPartitionIsRefused() throws InterruptedException {
        String topic = TestRecords.createTopic(kafka, 1, Map.of());
        long nextYear = Instant.now().plus(Duration.ofDays(365)).toEpochMilli();

        assertThat(sink.deliver(
                        List.of(
                                new OutboxRecord("1", topic, null, null, List.of(), null, nextYear),
                                new OutboxRecord("2", topic, null, null, List.of(), null, -1L),
                                TestRecords.inPartition(topic, 1),
                                TestRecords.inPartition(topic, 0)),
                        TIMEOUT))
                .hasExactlyElementsOfTypes(
                        Outcome.Refused.class, Outcome.Refused.class, Outcome.Refused.class, Outcome.Delivered.class);
    }

    @Test
    void missingOrDeletedTopicBlocksOnlyItsOwnRecordsUntilItExists() throws Exception {
        String otherTopic = TestRecords.createTopic(kafka, 1, Map.of());
        String topic = "late-" + UUID.randomUUID();
        List<OutboxRecord> records = List.of(TestRecords.of(topic, "k", "1"), TestRecords.of(otherTopic, "k", "2"));
        List<Outcome> blocked = List.of(new Outcome.Blocked("Topic " + topic + " does not exist"), Outcome.DELIVERED);
        assertThat(sink.deliver(records, TIMEOUT)).isEqualTo(blocked);

        kafka.createTopic(topic, 1);
        TestRecords.deliverUntil(sink, records, TIMEOUT, Outcome.Delivered.class);

        kafka.admin().deleteTopics(List.of(topic)).all().get();
        await().atMost(Duration.ofSeconds(60)).until(() -> sink.deliver(records, TIMEOUT), blocked::equals);
    }

    @Test
    void recordsExceedingBufferMemoryAreDeliveredInOrder() throws InterruptedException {
        String topic = TestRecords.createTopic(kafka, 24, Map.of());
        try (KafkaSink smallBufferSink =
                KafkaSink.create(Map.of("bootstrap.servers", kafka.bootstrapServers(), "buffer.memory", 1 << 20))) {
            List<OutboxRecord> records = IntStream.range(0, 300)
                    .mapToObj(i -> TestRecords.of(topic, "key" + i % 100, Integer.toString(i / 100)))
                    .toList();

            assertThat(smallBufferSink.deliver(records, Duration.ofSeconds(60))).containsOnly(Outcome.DELIVERED);
        }
        List<ConsumerRecord<byte[], byte[]>> consumed = kafka.readAll(topic);
        assertThat(consumed).hasSize(300);
        assertThat(TestRecords.getPayloads(consumed, "key7")).isEqualTo(createNumberStrings(3));
    }

    @Test
    void batchSizeIsReducedUntilBatchesAreNoLongerSplit() throws InterruptedException {
        String topic = TestRecords.createTopic(kafka, 1, Map.of("max.message.bytes", "20000"));
        List<OutboxRecord> records = createNumberStrings(2000).stream()
                .map(number -> TestRecords.of(topic, number, " ".repeat(200)))
                .toList();
        var senderLog = (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(Sender.class);
        ListAppender<ILoggingEvent> warnings = new ListAppender<>();
        warnings.start();
        senderLog.addAppender(warnings);
        try {
            List<Integer> cumulativeSplitCounts = new ArrayList<>();
            for (int round = 0; round < 8; round++) {
                assertThat(sink.deliver(records, Duration.ofSeconds(60))).containsOnly(Outcome.DELIVERED);
                cumulativeSplitCounts.add(warnings.list.size());
            }

            assertThat(cumulativeSplitCounts.getLast()).isPositive().isEqualTo(cumulativeSplitCounts.get(4));
        } finally {
            senderLog.detachAppender(warnings);
        }
    }

    private static List<String> createNumberStrings(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toList();
    }
}
