package io.outbox.kafka;

import static io.outbox.kafka.TestRecords.TIMEOUT;
import static io.outbox.kafka.TestRecords.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.cloudevents.CloudEvent;
import io.cloudevents.kafka.KafkaMessageFactory;
import io.outbox.Header;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.sink.SizeLimit;
import io.outbox.testservers.KafkaCluster;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CloudEventsSinkTest {

    /** The example of RFC 9562, which was generated at 19:22:22 UTC on 22 February 2022. */
    private static final String ID = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";

    private final KafkaCluster kafka = KafkaCluster.shared();
    private final String topic = TestRecords.createTopic(kafka, 1, Map.of());

    @AutoClose
    private final CloudEventsSink sink = new CloudEventsSink(
            KafkaSink.create(Map.of("bootstrap.servers", kafka.bootstrapServers())),
            new CloudEventsSettings(List.of(topic.substring(0, 20) + "*"), "/shop", "application/json"));

    @Test
    void sdkReadsEveryAttribute() throws InterruptedException {
        CloudEvent event = sendEvent(ID, toBytes("{}"), null, new Header("type", toBytes("OrderPlaced")));

        assertThat(event.getSpecVersion()).hasToString("1.0");
        assertThat(event.getId()).isEqualTo(ID);
        assertThat(event.getSource()).hasToString("/shop");
        assertThat(event.getType()).isEqualTo("OrderPlaced");
        assertThat(event.getTime()).isEqualTo(OffsetDateTime.parse("2022-02-22T19:22:22Z"));
        assertThat(event.getDataContentType()).isEqualTo("application/json");
        assertThat(event.getData().toBytes()).isEqualTo(toBytes("{}"));
    }

    @Test
    void existingHeadersAndTimestampTakePrecedence() throws InterruptedException {
        CloudEvent event = sendEvent(
                ID,
                new byte[] {0},
                1500L,
                new Header("content-type", toBytes("application/avro")),
                new Header("ce_source", toBytes("urn:other")),
                new Header("ce_subject", toBytes("42")));

        assertThat(event.getDataContentType()).isEqualTo("application/avro");
        assertThat(event.getSource()).hasToString("urn:other");
        assertThat(event.getSubject()).isEqualTo("42");
        assertThat(event.getTime()).isEqualTo(OffsetDateTime.parse("1970-01-01T00:00:01.5Z"));
    }

    @Test
    void tombstoneWithoutTypeOrTimeIsValidCloudEvent() throws InterruptedException {
        CloudEvent event = sendEvent("17", null, null);

        assertThat(event.getType()).isEqualTo(topic);
        assertThat(event.getTime()).isNull();
        assertThat(event.getData()).isNull();
        assertThat(event.getDataContentType()).isNull();
    }

    @Test
    void eventOfMaximumSizeIsDeliveredWithAttributes() throws InterruptedException {
        byte[] payload = new byte[sink.sizeLimit().bytes() - SizeLimit.EVENT_OVERHEAD - 1];

        assertThat(sendEvent(ID, payload, null).getData().toBytes()).hasSameSizeAs(payload);
    }

    @Test
    void equalRowIdsOfDifferentEventsGetDifferentIdsAndDuplicatesGetTheSame() throws InterruptedException {
        var order = new OutboxRecord("17", topic, toBytes("k"), toBytes("order"), List.of(), null, 1000L);
        var invoice = new OutboxRecord("17", topic, toBytes("k"), toBytes("invoice"), List.of(), null, 1000L);
        assertThat(sink.deliver(List.of(order, invoice, order), TIMEOUT)).containsOnly(Outcome.DELIVERED);

        List<String> ids = kafka.readAll(topic).stream()
                .map(record ->
                        KafkaMessageFactory.createReader(record).toEvent().getId())
                .toList();
        assertThat(ids).allMatch(id -> id.startsWith("17"));
        assertThat(ids.getFirst()).isEqualTo(ids.getLast()).isNotEqualTo(ids.get(1));
    }

    @Test
    void recordsOfOtherTopicsAreUnchanged() throws InterruptedException {
        String otherTopic = TestRecords.createTopic(kafka, 1, Map.of());
        sink.deliver(List.of(TestRecords.of(otherTopic, "k", "v")), TIMEOUT);

        assertThat(kafka.readAll(otherTopic).getFirst().headers())
                .map(header -> header.key())
                .containsExactly("id");
    }

    @Test
    void validationErrorNamesTheSetting() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new CloudEventsSettings(List.of("a|b"), "/shop", null))
                .withMessageContaining("cloud-events.topics");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new CloudEventsSettings(List.of("*"), "my shop", null))
                .withMessageContaining("cloud-events.source");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new CloudEventsSettings(List.of("*"), "/shop", "application/cloudevents+json"))
                .withMessageContaining("cloud-events.content-type");
    }

    private CloudEvent sendEvent(String id, byte[] payload, Long timestamp, Header... headers)
            throws InterruptedException {
        var record = new OutboxRecord(id, topic, toBytes("k"), payload, List.of(headers), null, timestamp);
        assertThat(sink.deliver(List.of(record), TIMEOUT)).containsExactly(Outcome.DELIVERED);
        return KafkaMessageFactory.createReader(kafka.readAll(topic).getFirst()).toEvent();
    }
}
