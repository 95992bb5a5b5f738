package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Backlog;
import io.outbox.Header;
import io.outbox.HeldEvent;
import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxEvent;
import io.outbox.PublishToOutbox;
import io.outbox.ReceivedEvent;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.ParameterizedTypeReference;
import tools.jackson.databind.json.JsonMapper;

class TypedEventsTest {

    sealed interface OrderEvent {}

    record OrderPlaced(String orderId) implements OrderEvent {}

    @PublishToOutbox(topic = "orders", type = "order.cancelled")
    record OrderCancelled(String orderId) implements OrderEvent {}

    sealed interface Change<T> {}

    record Created<V>(V value) implements Change<V> {}

    record Invoice(List<Map<String, Integer>> lines) {}

    enum Signal {
        STOP {}
    }

    @AutoClose
    private final OutboxFixture fixture =
            new OutboxFixture(builder -> builder.serializer(new JacksonPayloadSerializer(JsonMapper.shared())));

    private final List<Object> received = new CopyOnWriteArrayList<>();

    @Test
    void objectPayloadGetsDefaultTypeHeader() {
        publishPayloads(
                new OrderPlaced("1"), new OrderCancelled("1"), Signal.STOP, "text", Map.of("a", 1), List.of(1), 7);
        publishEvent(OutboxEvent.to("orders").type("explicit").payload(new OrderPlaced("1")));

        fixture.drainQueue();

        assertThat(fixture.sink.deliveredRecords)
                .map(record -> record.headers().stream()
                        .filter(header -> header.name().equals(Header.TYPE))
                        .map(Header::text)
                        .toList()
                        .toString())
                .containsExactly(
                        "[OrderPlaced]", "[order.cancelled]", "[Signal]", "[]", "[]", "[]", "[]", "[explicit]");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void listenersOfOneGroupReceiveTheirTypesInKeyOrder(boolean transactional) {
        startListeners(
                createListener(OrderPlaced.class).transactional(transactional),
                createListener(OrderCancelled.class).transactional(transactional));
        Object[] events = {new OrderPlaced("1"), new OrderCancelled("1"), new OrderPlaced("2")};

        publishPayloads(events);

        waitUntil(() -> assertThat(received).containsExactly(events));
    }

    @Test
    void sealedInterfaceReceivesPermittedTypes() {
        startListeners(createListener(OrderEvent.class));

        publishPayloads(new OrderPlaced("1"), new OrderCancelled("1"));

        waitUntil(() -> assertThat(received).containsExactly(new OrderPlaced("1"), new OrderCancelled("1")));
    }

    @Test
    void genericSealedInterfacePassesTypeArgumentToSubtype() {
        startListeners(new Listener<>(
                "orders",
                "billing",
                new ParameterizedTypeReference<Change<OrderPlaced>>() {}.getType(),
                false,
                events -> received.add(events.getFirst().payload())));

        publishPayloads(new Created<>(new OrderPlaced("1")));

        waitUntil(() -> assertThat(received).containsExactly(new Created<>(new OrderPlaced("1"))));
    }

    @Test
    void undeclaredTypeIsHeldWithoutAttemptUntilListenerReceivesIt() {
        startListeners(createListener(OrderPlaced.class));

        publishPayloads(new OrderPlaced("1"), new OrderCancelled("1"), new OrderPlaced("2"));

        HeldEvent held = awaitHeldEvent();
        assertThat(held.attempts()).isZero();
        assertThat(held.error()).contains("\"order.cancelled\"", "billing:orders", "[OrderPlaced]", "ignoreOtherTypes");
        assertThat(received).containsExactly(new OrderPlaced("1"));

        fixture.outbox.close();
        Outbox upgraded = fixture.createInstance(
                builder -> builder.serializer(new JacksonPayloadSerializer(JsonMapper.shared())));
        upgraded.listen(createListener(OrderEvent.class));
        upgraded.startRelay();
        waitUntil(() -> assertThat(received)
                .containsExactly(new OrderPlaced("1"), new OrderCancelled("1"), new OrderPlaced("2")));
    }

    @Test
    void classNameInTypeHeaderSelectsNoClass() {
        startListeners(createListener(OrderEvent.class));

        publishEvent(OutboxEvent.to("orders").type(Invoice.class.getName()).payload("{}"));

        assertThat(awaitHeldEvent().error()).contains("No listener receives the type");
    }

    @Test
    void batchOmitsIgnoredTypes() {
        fixture.outbox.listen(Listener.ofBatches(
                        "orders",
                        "billing",
                        OrderPlaced.class,
                        events -> received.add(
                                events.stream().map(ReceivedEvent::payload).toList()))
                .ignoreOtherTypes(true));
        publishPayloads(new OrderCancelled("0"), new OrderPlaced("1"), new OrderCancelled("1"), new OrderPlaced("2"));

        fixture.outbox.startRelay();

        waitUntil(
                () -> assertThat(fixture.admin.backlog()).allMatch(backlog -> backlog.queued() + backlog.held() == 0));
        assertThat(received).containsExactly(List.of(new OrderPlaced("1"), new OrderPlaced("2")));
    }

    @Test
    void explicitTypesSelectEventsForTypedAndUntypedParameters() {
        startListeners(
                createListener(OrderPlaced.class).types("placed.v1", "OrderPlaced"),
                createListener(String.class).types("order.cancelled"));

        publishEvent(OutboxEvent.to("orders").type("placed.v1").payload(new OrderPlaced("1")));
        publishPayloads(new OrderPlaced("2"), new OrderCancelled("3"));

        waitUntil(() -> assertThat(received)
                .containsExactly(new OrderPlaced("1"), new OrderPlaced("2"), "{\"orderId\":\"3\"}"));
    }

    @Test
    void eventWithoutTypeGoesToOnlyListener() {
        startListeners(createListener(OrderPlaced.class));

        publishPayloads("{\"orderId\":\"1\"}", null);

        waitUntil(() -> assertThat(received).containsExactly(new OrderPlaced("1"), null));
    }

    @Test
    void groupOfSeveralListenersIgnoresTombstoneButHoldsPayloadWithoutType() {
        startListeners(createListener(OrderPlaced.class).ignoreOtherTypes(true), createListener(OrderCancelled.class));

        publishPayloads(null, new OrderPlaced("1"), "{\"orderId\":\"2\"}");

        assertThat(awaitHeldEvent().error()).contains("no type header");
        assertThat(received).containsExactly(new OrderPlaced("1"));
    }

    @Test
    void ambiguousOrInconsistentGroupIsRejected() {
        Listener<OrderPlaced> placed = createListener(OrderPlaced.class);
        Listener<OrderCancelled> cancelled = createListener(OrderCancelled.class);

        assertThatThrownBy(() -> startListeners(placed, createListener(OrderEvent.class)))
                .hasMessageContaining("\"OrderPlaced\" is ambiguous");
        assertThatThrownBy(() -> startListeners(placed, cancelled.types("OrderPlaced")))
                .hasMessageContaining("\"OrderPlaced\" is ambiguous");
        assertThatThrownBy(() -> startListeners(placed, createListener(String.class)))
                .hasMessageContaining("receives every type");
        assertThatThrownBy(() -> startListeners(placed, cancelled.transactional(false)))
                .hasMessageContaining("transactional applies to the whole group");
        assertThatThrownBy(() -> startListeners(placed.maxAttempts(1), cancelled.maxAttempts(2)))
                .hasMessageContainingAll("maxAttempts", "[1, 2]");
        assertThat(fixture.admin.backlog()).map(Backlog::subscription).containsExactly(OutboxAdmin.BROKER);
    }

    @Test
    void deserializationErrorHasCauseAndJsonPathButNoValues() {
        startListeners(createListener(Invoice.class).maxAttempts(1));

        publishPayloads("{\"lines\":[{},{\"secret-key\":\"secret-value\"}]}");

        assertThat(awaitHeldEvent().error())
                .contains("InvalidFormatException", "$.lines[1].*", "expected java.lang.Integer")
                .doesNotContain("secret");
    }

    private <T> Listener<T> createListener(Class<T> payloadType) {
        return Listener.of("orders", "billing", payloadType, payload -> received.add(payloadType.cast(payload)));
    }

    private void startListeners(Listener<?>... listeners) {
        fixture.outbox.listen(List.of(listeners));
        fixture.outbox.startRelay();
    }

    private void publishPayloads(Object... payloads) {
        fixture.runInTransaction(() -> {
            for (Object payload : payloads) {
                fixture.publisher.publish("orders", "key", payload);
            }
        });
    }

    private void publishEvent(OutboxEvent event) {
        fixture.runInTransaction(() -> fixture.publisher.publish(event.key("key")));
    }

    private HeldEvent awaitHeldEvent() {
        waitUntil(() -> assertThat(fixture.admin.held("billing:orders", null, 1).events())
                .singleElement()
                .extracting(HeldEvent::error)
                .isNotNull());
        return fixture.admin.held("billing:orders", null, 1).events().getFirst();
    }
}
