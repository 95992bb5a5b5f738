package io.outbox.kafka;

import static io.outbox.kafka.TestRecords.TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThatCode;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.testservers.KafkaCluster;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** DNS records, quotas and partition counts that the cluster's operator controls. */
class ClusterConfigurationTest {

    private static final Duration TEST_TIMEOUT = Duration.ofSeconds(90);

    private final KafkaCluster kafka = KafkaCluster.shared();
    private final Map<String, Object> connectionSettings = Map.of("bootstrap.servers", kafka.bootstrapServers());

    @Test
    void probeTriesEveryAddressOfTheBootstrapName() throws Exception {
        String topic = TestRecords.createTopic(kafka, 1, Map.of());
        int port = Utils.getPort(kafka.bootstrapServers());
        var firstAddress = new InetSocketAddress(InetAddress.getAllByName(TwoAddressResolverProvider.HOST)[0], port);
        try (Socket notListening = new Socket();
                var sink =
                        KafkaSink.create(Map.of("bootstrap.servers", TwoAddressResolverProvider.HOST + ":" + port))) {
            assumeThatCode(() -> notListening.bind(firstAddress))
                    .as("127.0.0.2 is a loopback address")
                    .doesNotThrowAnyException();

            assertThat(sink.listTopics(TEST_TIMEOUT)).contains(topic);
        }
    }

    @Test
    void quotaOnClientIdIsReportedAsThrottlingAndHoldsNoRecord() throws Exception {
        String topic = TestRecords.createTopic(kafka, 12, Map.of());
        String clientId = "throttled-" + UUID.randomUUID();
        var entity = new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, clientId));
        var quota = new ClientQuotaAlteration.Op("producer_byte_rate", 100_000.0);
        kafka.admin()
                .alterClientQuotas(List.of(new ClientQuotaAlteration(entity, List.of(quota))))
                .all()
                .get();
        await().atMost(TEST_TIMEOUT)
                .until(() -> kafka.admin()
                        .describeClientQuotas(ClientQuotaFilter.all())
                        .entities()
                        .get()
                        .containsKey(entity));
        // The broker accepts the first megabyte as a burst, and then throttles the connection for seconds.
        List<OutboxRecord> remaining = new ArrayList<>(IntStream.range(0, 1900)
                .mapToObj(i -> TestRecords.of(topic, "key" + i % 50, i + " ".repeat(1000)))
                .toList());
        List<Outcome> failures = new ArrayList<>();

        try (var sink =
                KafkaSink.create(connectionSettings, Map.of("client.id", clientId, "max.request.size", 400_000))) {
            await().atMost(TEST_TIMEOUT).until(() -> {
                List<Outcome> outcomes = sink.deliver(List.copyOf(remaining), Duration.ofSeconds(4));
                for (int i = outcomes.size() - 1; i >= 0; i--) {
                    if (outcomes.get(i) instanceof Outcome.Delivered) {
                        remaining.remove(i);
                    } else if (!(outcomes.get(i) instanceof Outcome.Unsent)) {
                        failures.add(outcomes.get(i));
                    }
                }
                return remaining.isEmpty();
            });
        }

        assertThat(failures.stream().distinct())
                .isNotEmpty()
                .allSatisfy(failure -> assertThat(failure)
                        .asString()
                        .contains("Unavailable", "throttl", "client.id=" + clientId, "producer_byte_rate"));
        assertThat(TestRecords.getPayloads(kafka.readAll(topic), "key7").stream()
                        .distinct())
                .map(payload -> Integer.parseInt(payload.strip()))
                .hasSize(38)
                .isSorted();
    }

    @Test
    void keyChangesPartitionOnceWhenTopicGrowsUnderSeveralRelays() throws Exception {
        String topic = TestRecords.createTopic(kafka, 2, Map.of());
        var roundCount = new AtomicInteger();
        try (var firstRelay = KafkaSink.create(connectionSettings);
                var secondRelay = KafkaSink.create(connectionSettings);
                var idleRelay = KafkaSink.create(connectionSettings)) {
            // This relay has no producer yet, so it is the first to see the new partition count.
            idleRelay.probe(TEST_TIMEOUT);
            deliverRound(firstRelay, topic, roundCount);
            deliverRound(secondRelay, topic, roundCount);

            growTopic(topic, 6);
            var roundCountWithNewPartitions = new AtomicInteger();
            await().atMost(TEST_TIMEOUT).pollDelay(Duration.ZERO).until(() -> {
                for (KafkaSink relay : List.of(idleRelay, firstRelay, secondRelay)) {
                    deliverRound(relay, topic, roundCount);
                }
                return kafka.readAll(topic).stream().anyMatch(record -> record.partition() >= 2)
                        && roundCountWithNewPartitions.incrementAndGet() == 2;
            });
        }

        Map<String, TreeMap<Integer, Integer>> partitionByKeyAndRound = new HashMap<>();
        kafka.readAll(topic)
                .forEach(record -> partitionByKeyAndRound
                        .computeIfAbsent(new String(record.key(), UTF_8), _ -> new TreeMap<>())
                        .put(Integer.parseInt(new String(record.value(), UTF_8)), record.partition()));
        assertThat(partitionByKeyAndRound.values())
                .hasSize(20)
                .map(partitions -> countChanges(List.copyOf(partitions.values())))
                .containsOnly(0L, 1L);
    }

    @Test
    void explicitPartitionThatWasJustAddedIsNotRefused() throws Exception {
        String topic = TestRecords.createTopic(kafka, 2, Map.of());
        try (var sink = KafkaSink.create(connectionSettings)) {
            deliverRound(sink, topic, new AtomicInteger());
            growTopic(topic, 6);

            List<OutboxRecord> records = List.of(TestRecords.inPartition(topic, 5));
            assertThat(await().atMost(TEST_TIMEOUT)
                            .pollDelay(Duration.ZERO)
                            .until(
                                    () -> sink.deliver(records, TIMEOUT),
                                    outcomes -> !outcomes.contains(Outcome.UNSENT)))
                    .containsExactly(Outcome.DELIVERED);
        }
    }

    @Test
    void producerConfigurationIsLoggedOnceHoweverManyProducersAreReplaced() {
        var configLogger = (Logger) LoggerFactory.getLogger(AbstractConfig.class);
        ListAppender<ILoggingEvent> appender = new ListAppender<>();
        appender.start();
        configLogger.addAppender(appender);
        configLogger.setAdditive(false);
        configLogger.setLevel(Level.INFO);
        try (var pool = new ProducerPool(new ProducerSettings(Map.of(), connectionSettings), System::nanoTime)) {
            for (int i = 0; i < 3; i++) {
                pool.acquireProducer().abort();
            }
            configLogger.info("logged by the application");
        } finally {
            configLogger.setLevel(null);
            configLogger.setAdditive(true);
            configLogger.detachAppender(appender);
        }

        assertThat(appender.list)
                .map(event ->
                        event.getMessage().lines().findFirst().orElseThrow().strip())
                .filteredOn(line -> line.startsWith("ProducerConfig") || line.endsWith("application"))
                .containsExactly("ProducerConfig values:", "logged by the application");
    }

    private void growTopic(String topic, int partitionCount) throws Exception {
        kafka.admin()
                .createPartitions(Map.of(topic, NewPartitions.increaseTo(partitionCount)))
                .all()
                .get();
        await().atMost(TEST_TIMEOUT)
                .pollDelay(Duration.ZERO)
                .until(() -> kafka.partitionsOf(List.of(topic)).size() == partitionCount);
    }

    /** Sends the next round number to each of 20 keys. Unsent records are skipped, as if another relay took over. */
    private static void deliverRound(KafkaSink sink, String topic, AtomicInteger roundCount)
            throws InterruptedException {
        String payload = Integer.toString(roundCount.incrementAndGet());
        List<OutboxRecord> records = IntStream.range(0, 20)
                .mapToObj(i -> TestRecords.of(topic, "key" + i, payload))
                .toList();
        assertThat(sink.deliver(records, TIMEOUT)).isSubsetOf(Outcome.DELIVERED, Outcome.UNSENT);
    }

    private static long countChanges(List<Integer> values) {
        return IntStream.range(1, values.size())
                .filter(i -> !values.get(i).equals(values.get(i - 1)))
                .count();
    }
}
