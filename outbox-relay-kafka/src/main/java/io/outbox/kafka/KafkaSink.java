package io.outbox.kafka;

import io.outbox.OutboxException;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import io.outbox.sink.SizeLimit;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.ResourceBundle;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.common.KafkaException;

/**
 * Delivers events to Kafka, at least once and each key in order. It connects only when it is first used, so creating one
 * needs no broker. Thread-safe.
 */
public final class KafkaSink implements OutboxSink {

    private final ProducerSettings settings;
    private final MetadataClient metadataClient;
    private final ProducerPool producerPool;
    private final QuotaThrottle throttle;
    private final TopicHealthCache healthCache = new TopicHealthCache(System::nanoTime);
    private final PartitionCountTracker partitionCounts = new PartitionCountTracker(System::nanoTime);

    private KafkaSink(ProducerSettings settings) {
        this.settings = settings;
        metadataClient = new MetadataClient(settings, System::nanoTime);
        producerPool = new ProducerPool(settings, System::nanoTime);
        throttle = new QuotaThrottle(settings.getClientId(), System::nanoTime);
    }

    /**
     * Creates a sink from Kafka producer properties.
     *
     * @throws IllegalArgumentException if a setting is unknown, invalid, or would weaken a delivery guarantee
     */
    public static KafkaSink create(Map<String, ?> settings) {
        return create(Map.of(), settings);
    }

    /**
     * As {@link #create(Map)}, with {@code settings} overriding the application's {@code inherited} producer properties.
     * An inherited property is ignored if it would weaken a guarantee or is specific to the application's records.
     */
    public static KafkaSink create(Map<String, ?> inherited, Map<String, ?> settings) {
        try {
            // Detects an API of 4.1, since vendors' builds have their own version numbers.
            var _ = CloseOptions.timeout(Duration.ZERO);
        } catch (NoClassDefFoundError _) {
            var build = ResourceBundle.getBundle("kafka.kafka-version", KafkaException.class.getModule());
            throw new OutboxException("Outbox requires kafka-clients 4.1 or later, but the class path has "
                    + build.getString("version") + ".");
        }
        return new KafkaSink(new ProducerSettings(inherited, settings));
    }

    @Override
    public List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) throws InterruptedException {
        var deadline = new DeliveryDeadline(timeout, System::nanoTime);
        return new BatchSender(deadline, metadataClient, producerPool, healthCache, partitionCounts, throttle)
                .sendBatch(records);
    }

    @Override
    public void probe(Duration timeout) throws InterruptedException {
        throttle.checkBackoffElapsed();
        metadataClient.listTopics(timeout).forEach((topic, partitions) -> {
            healthCache.markTopicAvailable(topic);
            partitionCounts.recordCount(topic, partitions.size());
        });
    }

    @Override
    public SizeLimit sizeLimit() {
        return new SizeLimit(settings.getInt("max.request.size"), "outbox.kafka.max.request.size");
    }

    @Override
    public void close() {
        producerPool.close();
        metadataClient.close();
    }

    /**
     * Returns the topics that the principal may describe. Unlike a request for one topic, this never creates one.
     *
     * @throws KafkaException if no broker responds within {@code timeout}
     */
    public Set<String> listTopics(Duration timeout) throws InterruptedException {
        return metadataClient.listTopics(timeout).keySet();
    }
}
