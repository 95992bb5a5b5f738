package io.outbox.test;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Header;
import io.outbox.kafka.KafkaSink;
import io.outbox.sink.OutboxSink;
import io.outbox.testservers.KafkaCluster;
import java.util.List;
import java.util.Map;
import java.util.UUID;

class KafkaSinkContractTest extends OutboxSinkContract {

    private final KafkaCluster kafka = KafkaCluster.shared();

    @Override
    protected OutboxSink createSink() {
        return KafkaSink.create(Map.of("bootstrap.servers", kafka.proxiedBootstrapServers()));
    }

    @Override
    protected String createTopic() {
        String topic = "contract-" + UUID.randomUUID();
        kafka.createTopic(topic, 2, Map.of("max.message.bytes", "100000"));
        return topic;
    }

    @Override
    protected List<ReceivedMessage> readMessages(String topic) {
        return kafka.readAll(topic).stream()
                .map(record -> new ReceivedMessage(
                        new String(record.headers().lastHeader(Header.ID).value(), UTF_8), record.value()))
                .toList();
    }

    @Override
    protected byte[] createRejectedPayload() {
        return new byte[300_000];
    }

    @Override
    protected String getBlockedTopic() {
        return "missing-topic";
    }

    @Override
    protected AutoCloseable suspendDestination() {
        kafka.proxy(0).stall();
        return kafka.proxy(0)::resume;
    }
}
