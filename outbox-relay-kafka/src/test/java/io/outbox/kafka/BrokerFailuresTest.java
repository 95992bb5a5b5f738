package io.outbox.kafka;

import static io.outbox.kafka.TestRecords.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.testservers.KafkaCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.Test;

class BrokerFailuresTest {

    private static final Duration SHORT_TIMEOUT = Duration.ofSeconds(4);

    @Test
    void partitionWithoutLeaderOrInSyncReplicasBlocksOnlyItsOwnRecords() throws Exception {
        try (KafkaCluster kafka = KafkaCluster.start(2, Map.of("auto.create.topics.enable", "true"));
                KafkaSink sink = KafkaSink.create(Map.of("bootstrap.servers", kafka.bootstrapServers()))) {
            kafka.admin()
                    .createTopics(List.of(
                            new NewTopic("split", Map.of(0, List.of(0), 1, List.of(1))),
                            new NewTopic("replicated", Map.of(0, List.of(0, 1)))
                                    .configs(Map.of("min.insync.replicas", "2"))))
                    .all()
                    .get();
            List<OutboxRecord> records = List.of(
                    TestRecords.inPartition("split", 0),
                    TestRecords.inPartition("split", 1),
                    TestRecords.inPartition("replicated", 0));
            TestRecords.deliverUntil(sink, records, TIMEOUT, Outcome.Delivered.class);
            TestRecords.deliverUntil(
                    sink, List.of(TestRecords.of("auto-created", "k", "1")), TIMEOUT, Outcome.Delivered.class);

            kafka.stopBroker(1);
            await().atMost(Duration.ofSeconds(60))
                    .untilAsserted(() -> assertThat(sink.deliver(records, SHORT_TIMEOUT))
                            .hasExactlyElementsOfTypes(
                                    Outcome.Delivered.class, Outcome.Blocked.class, Outcome.Blocked.class));
            List<OutboxRecord> nullKeyRecords = Stream.generate(() -> TestRecords.of("split", null, "payload"))
                    .limit(20)
                    .toList();
            assertThat(sink.deliver(nullKeyRecords, TIMEOUT)).containsOnly(Outcome.DELIVERED);

            kafka.startBroker(1);
            TestRecords.deliverUntil(sink, records, SHORT_TIMEOUT, Outcome.Delivered.class);
        }
    }

    @Test
    void stoppedOrUnresponsiveBrokerIsAnOutageAndBufferedRecordsAreDiscarded() throws InterruptedException {
        try (KafkaCluster kafka = KafkaCluster.start(1, Map.of());
                KafkaSink sink = KafkaSink.create(Map.of("bootstrap.servers", kafka.proxiedBootstrapServers()));
                KafkaSink directSink = KafkaSink.create(Map.of("bootstrap.servers", kafka.bootstrapServers()))) {
            String topic = TestRecords.createTopic(kafka, 1, Map.of());
            List<OutboxRecord> warmUp = List.of(TestRecords.of(topic, "warm-up", "1"));
            TestRecords.deliverUntil(sink, warmUp, TIMEOUT, Outcome.Delivered.class);
            TestRecords.deliverUntil(directSink, warmUp, TIMEOUT, Outcome.Delivered.class);

            kafka.proxy(0).stall();
            // The first record is in flight and may still be written. The second exceeds batch.size, so it is buffered.
            List<OutboxRecord> stalled = List.of(
                    TestRecords.of(topic, "in-flight", "1"), TestRecords.of(topic, "k", "buffered".repeat(40_000)));
            assertThat(sink.deliver(stalled, SHORT_TIMEOUT)).hasOnlyElementsOfType(Outcome.Unavailable.class);
            kafka.proxy(0).resume();
            TestRecords.deliverUntil(
                    sink, List.of(TestRecords.of(topic, "k", "resumed")), TIMEOUT, Outcome.Delivered.class);

            kafka.stopBroker(0);
            assertThat(directSink.deliver(List.of(TestRecords.of(topic, "k", "discarded")), SHORT_TIMEOUT))
                    .hasOnlyElementsOfType(Outcome.Unavailable.class);
            assertThatThrownBy(() -> directSink.probe(TIMEOUT))
                    .hasMessageContainingAll("No Kafka broker", kafka.bootstrapServers());

            kafka.startBroker(0);
            TestRecords.deliverUntil(sink, warmUp, SHORT_TIMEOUT, Outcome.Delivered.class);
            TestRecords.deliverUntil(
                    directSink, List.of(TestRecords.of(topic, "k", "last")), SHORT_TIMEOUT, Outcome.Delivered.class);
            // A retry may duplicate "resumed" or "last". The other two payloads were passed to the sink only once.
            assertThat(TestRecords.getPayloads(kafka.readAll(topic), "k"))
                    .map(payload -> payload.substring(0, Math.min(payload.length(), 20)))
                    .containsOnly("resumed", "last")
                    .endsWith("last");
        }
    }

    @Test
    void missingAclBlocksOnlyItsTopicAndInvalidCredentialsAreAnOutage() throws Exception {
        try (KafkaCluster kafka = KafkaCluster.startSecured();
                KafkaSink sink =
                        KafkaSink.create(kafka.clientSettings(KafkaCluster.APP_USER, KafkaCluster.APP_PASSWORD));
                KafkaSink unauthenticatedSink =
                        KafkaSink.create(kafka.clientSettings(KafkaCluster.APP_USER, "wrong"))) {
            List<String> topics = List.of("allowed", "read-only", "hidden");
            topics.forEach(topic -> kafka.createTopic(topic, 1));
            grantOperation(kafka, "allowed", AclOperation.WRITE);
            grantOperation(kafka, "read-only", AclOperation.DESCRIBE);
            List<OutboxRecord> records = topics.stream()
                    .map(topic -> TestRecords.of(topic, "k", "1"))
                    .toList();

            assertThatThrownBy(() -> unauthenticatedSink.probe(TIMEOUT)).hasMessageContaining("Authentication failed");
            assertThat(unauthenticatedSink.deliver(records, TIMEOUT)).hasOnlyElementsOfType(Outcome.Unavailable.class);
            await().atMost(Duration.ofSeconds(60)).untilAsserted(() -> {
                List<Outcome> outcomes = sink.deliver(records, TIMEOUT);
                assertThat(outcomes.getFirst()).isEqualTo(Outcome.DELIVERED);
                assertThat(outcomes.subList(1, 3))
                        .allSatisfy(
                                outcome -> assertThat(outcome).asString().contains("Blocked", "TopicAuthorization"));
            });

            grantOperation(kafka, "read-only", AclOperation.WRITE);
            grantOperation(kafka, "hidden", AclOperation.WRITE);
            TestRecords.deliverUntil(sink, records, TIMEOUT, Outcome.Delivered.class);
        }
    }

    private static void grantOperation(KafkaCluster kafka, String topic, AclOperation operation) throws Exception {
        kafka.admin()
                .createAcls(List.of(new AclBinding(
                        new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL),
                        new AccessControlEntry(
                                "User:" + KafkaCluster.APP_USER, "*", operation, AclPermissionType.ALLOW))))
                .all()
                .get();
    }
}
