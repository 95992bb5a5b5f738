package io.outbox.testservers;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** The client API of a test Kafka, whether its brokers run in this JVM or in another. */
public abstract sealed class KafkaServer implements AutoCloseable permits KafkaCluster, KafkaProcess {
    static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final List<BrokerEnvironment> environments;
    private @Nullable Admin admin;

    KafkaServer(List<BrokerEnvironment> environments) {
        this.environments = environments;
    }

    public String bootstrapServers() {
        return environments.stream()
                .map(environment -> Loopback.HOST + ":" + environment.port())
                .collect(Collectors.joining(","));
    }

    /** A client with these bootstrap servers is advertised only proxy ports, so all of its traffic passes {@link #proxy(int)}. */
    public String proxiedBootstrapServers() {
        return environments.stream()
                .map(environment -> Loopback.HOST + ":" + environment.proxy().port())
                .collect(Collectors.joining(","));
    }

    /** The proxy in front of one broker. It does not affect {@link #admin()} or {@link #readAll(String)}. */
    public TcpProxy proxy(int broker) {
        return environments.get(broker).proxy();
    }

    /** Shared, and closed with the server. */
    public synchronized Admin admin() {
        if (admin == null) {
            admin = Admin.create(adminSettings());
        }
        return admin;
    }

    public void createTopic(String name, int partitions) {
        createTopic(name, partitions, Map.of());
    }

    /** Returns when every partition leader responds. Each partition has {@code default.replication.factor} replicas, normally one. */
    public void createTopic(String name, int partitions, Map<String, String> configs) {
        var topic = new NewTopic(name, Optional.of(partitions), Optional.empty()).configs(configs);
        Unchecked.run(() -> admin().createTopics(List.of(topic)).all().get());
        Map<TopicPartition, OffsetSpec> endOffsets = IntStream.range(0, partitions)
                .boxed()
                .collect(Collectors.toMap(i -> new TopicPartition(name, i), _ -> OffsetSpec.latest()));
        Polling.waitUntil(
                "the partition leaders of topic " + name,
                TIMEOUT,
                () -> admin().listOffsets(endOffsets).all().get().size() == partitions);
    }

    /** Every record up to the current end offsets, in order within each partition. */
    public List<ConsumerRecord<byte[], byte[]>> readAll(String topic) {
        var records = new ArrayList<ConsumerRecord<byte[], byte[]>>();
        read(List.of(topic), records::add);
        return records;
    }

    /** As {@link #readAll(String)}, for more records than fit in memory. */
    public void read(Collection<String> topics, Consumer<ConsumerRecord<byte[], byte[]>> action) {
        var settings = new HashMap<>(adminSettings());
        settings.putAll(Map.of(
                "allow.auto.create.topics",
                false,
                "fetch.max.wait.ms",
                10,
                "max.poll.records",
                10_000,
                "receive.buffer.bytes",
                -1));
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = partitionsOf(topics);
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> endOffsets = consumer.endOffsets(partitions);
            long lastRecordNanos = System.nanoTime();
            while (partitions.stream()
                    .anyMatch(partition -> consumer.position(partition) < endOffsets.getOrDefault(partition, 0L))) {
                for (var record : consumer.poll(Duration.ofMillis(100))) {
                    lastRecordNanos = System.nanoTime();
                    if (record.offset()
                            < endOffsets.getOrDefault(new TopicPartition(record.topic(), record.partition()), 0L)) {
                        action.accept(record);
                    }
                }
                if (System.nanoTime() - lastRecordNanos > TIMEOUT.toNanos()) {
                    throw new IllegalStateException(
                            "Timed out after " + TIMEOUT + " reading " + topics + " up to offsets " + endOffsets);
                }
            }
        }
    }

    /** Throws if a topic does not exist. */
    public List<TopicPartition> partitionsOf(Collection<String> topics) {
        return Unchecked.get(
                        () -> admin().describeTopics(topics).allTopicNames().get())
                .values()
                .stream()
                .flatMap(topic ->
                        topic.partitions().stream().map(it -> new TopicPartition(topic.name(), it.partition())))
                .toList();
    }

    @Override
    public synchronized void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
        stopBrokers();
        environments.forEach(BrokerEnvironment::close);
        ShutdownHook.unregister(this);
    }

    BrokerEnvironment getEnvironment(int broker) {
        return environments.get(broker);
    }

    Map<String, Object> adminSettings() {
        return Map.of("bootstrap.servers", bootstrapServers());
    }

    abstract void stopBrokers();
}
