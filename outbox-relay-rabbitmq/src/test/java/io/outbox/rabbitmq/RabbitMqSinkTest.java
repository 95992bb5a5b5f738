package io.outbox.rabbitmq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Address;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import io.outbox.Header;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.testservers.RabbitMqServer;
import io.outbox.testservers.TcpProxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf(value = RabbitMqServer.IS_INSTALLED, disabledReason = "rabbitmq-server is not installed")
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RabbitMqSinkTest {

    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final RabbitMqServer server = RabbitMqServer.shared();
    private final ConnectionFactory factory = server.createConnectionFactory();
    private final String queue = server.createQueue(Map.of());

    @AutoClose
    private final RabbitMqSink sink = RabbitMqSink.create(factory, RabbitMqSettings.DEFAULTS);

    @Test
    void recordBecomesPersistentMessageWithPropertiesAndHeaders() {
        byte[] binary = {-1, 0};
        List<Header> headers = List.of(
                new Header("type", toBytes("OrderPlaced")),
                new Header("content-type", toBytes("application/avro")),
                new Header("binary", binary),
                new Header("absent", null));
        var record = new OutboxRecord("17", queue, toBytes("ключ"), binary, headers, null, 5000L);

        assertThat(sink.deliver(List.of(record, createRecord(queue, "ключ", "{}")), TIMEOUT))
                .containsOnly(Outcome.DELIVERED);

        List<GetResponse> messages = server.drainQueue(queue);
        AMQP.BasicProperties properties = messages.getFirst().getProps();
        assertThat(properties.getDeliveryMode()).isEqualTo(2);
        assertThat(List.of(properties.getMessageId(), properties.getType(), properties.getContentType()))
                .containsExactly("17", "OrderPlaced", "application/avro");
        assertThat(properties.getTimestamp()).hasTime(5000);
        assertThat(properties.getHeaders()).containsEntry("binary", binary).containsEntry("absent", null);
        assertThat(properties.getHeaders().get("outbox-key")).hasToString("ключ");
        assertThat(messages.getLast().getProps().getContentType()).isEqualTo("application/json");
    }

    @Test
    void recordThatAmqpCannotRepresentIsRefusedAndLaterConfirmsStillMatch() {
        List<OutboxRecord> records = List.of(
                createRecordWithHeader("large", new byte[200_000]),
                createRecordWithHeader("n".repeat(256), new byte[0]),
                createRecordWithHeader("type", toBytes("t".repeat(256))),
                // The broker requires an array in this header, and closes the channel.
                createRecordWithHeader("CC", toBytes("text")),
                createRecord(queue, "k", "valid"));

        List<Outcome> outcomes = sink.deliver(records, TIMEOUT);

        assertThat(outcomes.subList(0, 4)).hasOnlyElementsOfType(Outcome.Refused.class);
        assertThat(outcomes.getFirst()).asString().contains("frame_max");
        assertThat(outcomes.getLast()).isEqualTo(Outcome.DELIVERED);
        assertThat(drainPayloads(queue)).containsOnly("valid");
    }

    @Test
    void messageThatFullQueueRejectsIsNotOvertakenBySmallerMessageOfItsKey() {
        String limitedQueue = server.createQueue(Map.of("x-max-length-bytes", 100, "x-overflow", "reject-publish"));
        List<OutboxRecord> records = List.of(
                createRecord(limitedQueue, "k", "x".repeat(200)),
                createRecord(limitedQueue, "k", "follower"),
                createRecord(limitedQueue, "other", "other key"));

        assertThat(sink.deliver(records, TIMEOUT))
                .hasExactlyElementsOfTypes(Outcome.Blocked.class, Outcome.Unsent.class, Outcome.Delivered.class);
        assertThat(drainPayloads(limitedQueue)).containsExactly("other key");
    }

    @Test
    void missingExchangeAndMissingBindingBlockRecordsUntilDeclared() throws InterruptedException {
        String exchange = "exchange-" + UUID.randomUUID();
        List<OutboxRecord> records = List.of(createRecord("orders", "a", "1"), createRecord("invoices", "a", "2"));
        try (var exchangeSink = RabbitMqSink.create(factory, RabbitMqSettings.DEFAULTS.withExchange(exchange))) {
            assertThat(exchangeSink.findExchangeError(TIMEOUT)).get().asString().contains("no exchange", exchange);
            assertThat(exchangeSink.deliver(records, TIMEOUT))
                    .allSatisfy(outcome -> assertThat(outcome).asString().contains("Blocked", "no exchange", exchange));

            server.runWithChannel(channel -> {
                channel.exchangeDeclare(exchange, "direct");
                channel.queueBind(queue, exchange, "invoices");
            });

            assertThat(exchangeSink.findExchangeError(TIMEOUT)).isEmpty();
            List<Outcome> outcomes = exchangeSink.deliver(records, TIMEOUT);
            assertThat(outcomes.getFirst()).asString().contains("Blocked", "orders", exchange);
            assertThat(outcomes.getLast()).isEqualTo(Outcome.DELIVERED);
        }
        assertThat(drainPayloads(queue)).containsExactly("2");
    }

    @Test
    void missingTopicPermissionBlocksOnlyItsTopic() {
        server.runWithChannel(channel -> channel.queueBind(queue, "amq.topic", "#"));
        factory.setUsername(RabbitMqServer.RESTRICTED_USER);
        List<OutboxRecord> records = IntStream.range(0, 200)
                .mapToObj(i -> createRecord(i % 50 == 30 ? "forbidden" : "allowed", "key" + i, "payload" + i))
                .toList();

        try (var restrictedSink = RabbitMqSink.create(factory, RabbitMqSettings.DEFAULTS.withExchange("amq.topic"))) {
            List<Outcome> outcomes = restrictedSink.deliver(records, TIMEOUT);

            assertThat(outcomes).filteredOn(Outcome.DELIVERED::equals).hasSize(196);
            assertThat(List.of(30, 80, 130, 180))
                    .allSatisfy(
                            index -> assertThat(outcomes.get(index)).asString().contains("Blocked", "ACCESS_REFUSED"));
        }
        assertThat(drainPayloads(queue).stream().distinct()).hasSize(196);
    }

    @Test
    void invalidPasswordIsAnOutageWhoseErrorOmitsThePassword() {
        factory.setPassword("invalid-secret");

        assertThatThrownBy(() -> sink.probe(TIMEOUT))
                .hasMessageContainingAll("ACCESS_REFUSED", ":" + server.port())
                .hasMessageNotContaining("invalid-secret");
    }

    @Test
    void nextAddressIsUsedIfFirstRefusesConnections() throws Exception {
        try (Socket notListening = new Socket()) {
            notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            List<Address> addresses = List.of(
                    new Address(factory.getHost(), notListening.getLocalPort()),
                    new Address(factory.getHost(), server.port()));
            try (var clusterSink = RabbitMqSink.create(factory, () -> addresses, RabbitMqSettings.DEFAULTS)) {
                assertThat(clusterSink.deliver(List.of(createRecord(queue, "k", "1")), TIMEOUT))
                        .containsOnly(Outcome.DELIVERED);
            }
        }
    }

    @Test
    void deliveryThatIsBlockedInSocketWriteTimesOut() throws InterruptedException {
        try (TcpProxy proxy = TcpProxy.to(server.port())) {
            factory.setPort(proxy.port());
            sink.probe(TIMEOUT);
            proxy.stall();
            // 190 MB, which exceeds the buffers of the sockets and the proxy.
            byte[] payload = new byte[190_000];
            List<OutboxRecord> records = IntStream.range(0, 1000)
                    .mapToObj(i -> new OutboxRecord("id" + i, queue, null, payload, List.of(), null, null))
                    .toList();

            assertThat(sink.deliver(records, Duration.ofSeconds(2)))
                    .allSatisfy(outcome -> assertThat(outcome).asString().contains("Unavailable", "within 2000 ms"));
        }
    }

    @Test
    void resourceAlarmIsAnOutageUntilItClears() {
        List<OutboxRecord> records = List.of(createRecord(queue, "k", "1"), createRecord(queue, "k", "2"));
        server.setMemoryAlarm(true);
        try {
            await().atMost(TIMEOUT)
                    .untilAsserted(() -> assertThat(sink.deliver(List.of(createRecord(queue, "other", "0")), TIMEOUT))
                            .asString()
                            .contains("Unavailable", "resource alarm", "memory"));
            for (int i = 0; i < 5; i++) {
                assertThat(sink.deliver(records, TIMEOUT)).hasOnlyElementsOfType(Outcome.Unavailable.class);
            }
            assertThatThrownBy(() -> sink.probe(TIMEOUT)).hasMessageContaining("resource alarm");
        } finally {
            server.setMemoryAlarm(false);
        }

        await().atMost(TIMEOUT)
                .untilAsserted(() -> assertThat(sink.deliver(records, TIMEOUT)).containsOnly(Outcome.DELIVERED));
        assertThat(drainPayloads(queue))
                .filteredOn(payload -> !payload.equals("0"))
                .containsExactly("1", "2");
    }

    @Test
    void killedNodeIsAnOutageAndConfirmedMessagesSurviveIt() {
        // A classic queue: a single node does not recover a quorum queue that was declared just before the kill.
        List<String> expected = new ArrayList<>(
                IntStream.range(0, 20).mapToObj(Integer::toString).toList());
        assertThat(sink.deliver(
                        expected.stream()
                                .map(payload -> createRecord(queue, "k", payload))
                                .toList(),
                        TIMEOUT))
                .containsOnly(Outcome.DELIVERED);
        List<OutboxRecord> last = List.of(createRecord(queue, "k", "last"));

        server.killNode();
        try {
            assertThat(sink.deliver(last, TIMEOUT)).hasOnlyElementsOfType(Outcome.Unavailable.class);
            assertThatThrownBy(() -> sink.probe(TIMEOUT)).hasMessageContaining("Connection refused");
        } finally {
            server.startNode();
        }

        await().atMost(TIMEOUT)
                .untilAsserted(() ->
                        assertThat(sink.deliver(last, Duration.ofSeconds(5))).containsOnly(Outcome.DELIVERED));
        expected.add("last");
        assertThat(drainPayloads(queue).stream().distinct()).isEqualTo(expected);
    }

    private List<String> drainPayloads(String queueName) {
        return server.drainQueue(queueName).stream()
                .map(message -> new String(message.getBody(), UTF_8))
                .toList();
    }

    private OutboxRecord createRecordWithHeader(String name, byte[] value) {
        return new OutboxRecord(
                UUID.randomUUID().toString(),
                queue,
                null,
                toBytes("invalid"),
                List.of(new Header(name, value)),
                null,
                null);
    }

    private static OutboxRecord createRecord(String topic, String key, String payload) {
        return new OutboxRecord(
                UUID.randomUUID().toString(), topic, toBytes(key), toBytes(payload), List.of(), null, null);
    }

    private static byte[] toBytes(String text) {
        return text.getBytes(UTF_8);
    }
}
