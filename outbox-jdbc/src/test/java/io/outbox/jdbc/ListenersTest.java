package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.generateNumbers;
import static io.outbox.jdbc.OutboxFixture.runConcurrently;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.outbox.Backlog;
import io.outbox.HeldEvent;
import io.outbox.Listener;
import io.outbox.OutboxEvent;
import io.outbox.ReceivedEvent;
import io.outbox.jdbc.settings.ListenerSettings;
import io.outbox.jdbc.settings.RetrySettings;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import tools.jackson.databind.json.JsonMapper;

class ListenersTest {
    private static final String BILLING = "billing:orders";

    @AutoClose
    private final OutboxFixture fixture =
            new OutboxFixture(builder -> builder.serializer(new JacksonPayloadSerializer(new JsonMapper())));

    private final SideEffectLog sideEffects = new SideEffectLog(fixture);

    record Order(int number) {}

    @Test
    void everyGroupAndBrokerReceiveAllEventsOfTopicInOrder() {
        fixture.outbox.listen(sideEffects.createListener("billing"));
        fixture.outbox.listen(sideEffects.createListener("shipping"));
        fixture.commitEvents("key", generateNumbers(700));
        fixture.runInTransaction(() -> fixture.publisher.publish("other", "elsewhere", "not an order"));
        fixture.outbox.startRelay();

        sideEffects.awaitEntries("billing", generateNumbers(700));
        sideEffects.awaitEntries("shipping", generateNumbers(700));
        fixture.drainQueue();
        assertThat(fixture.sink.getPayloads("key")).containsExactly(generateNumbers(700));
    }

    @Test
    void instancesOfGroupShareEventsAndPreservePerKeyOrder() {
        CountDownLatch bothInstancesStarted = new CountDownLatch(2);
        for (int i = 0; i < 2; i++) {
            Outbox instance = fixture.createInstance(builder -> builder.listeners(new ListenerSettings(1, 7)));
            AtomicBoolean first = new AtomicBoolean(true);
            instance.listen(Listener.ofEvents("orders", "billing", String.class, event -> {
                if (first.getAndSet(false)) {
                    bothInstancesStarted.countDown();
                    bothInstancesStarted.await();
                }
                sideEffects.addEntry(event.key(), event.payload());
            }));
            instance.startRelay();
        }
        runConcurrently(10, key -> fixture.commitEvents("key" + key, generateNumbers(40)));

        IntStream.range(0, 10).forEach(key -> sideEffects.awaitEntries("key" + key, generateNumbers(40)));
    }

    @Test
    void listenerReceivesPayloadAndMetadata() {
        List<ReceivedEvent<Order>> received = new CopyOnWriteArrayList<>();
        fixture.outbox.listen(Listener.ofEvents("orders", "billing", Order.class, received::add)
                .types("Placed"));
        OutboxEvent event = OutboxEvent.to("orders").key("clé").type("Placed").header("tenant", "acme");
        UUID id = fixture.transactionTemplate.execute(status -> fixture.publisher.publish(event.payload(new Order(7))));
        fixture.runInTransaction(() -> fixture.publisher.publish(event));
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(received).extracting(ReceivedEvent::payload).containsExactly(new Order(7), null));
        ReceivedEvent<Order> first = received.getFirst();
        assertThat(List.of(first.id(), first.topic(), first.key(), first.type(), first.header("tenant")))
                .containsExactly(id.toString(), "orders", "clé", "Placed", "acme");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void listenerExceptionBlocksOnlyItsKeyInItsGroupAndRollsBackOnlyItsEvent(boolean batch) {
        AtomicBoolean shouldFail = new AtomicBoolean(true);
        fixture.outbox.listen(new Listener<String>("orders", "billing", String.class, batch, events -> {
            for (ReceivedEvent<String> event : events) {
                sideEffects.addEntry(event.key(), event.payload());
                if (shouldFail.get()
                        && event.key().equals("key0")
                        && event.payload().equals("3")) {
                    throw new IllegalStateException("no such account");
                }
            }
        }));
        fixture.outbox.listen(sideEffects.createListener("shipping"));
        // More keys than lanes, so that some share a round with the failing event.
        IntStream.range(0, 40).forEach(key -> fixture.commitEvents("key" + key, generateNumbers(6)));
        fixture.outbox.startRelay();

        HeldEvent dead = awaitDeadEvent();
        assertThat(dead.attempts()).isEqualTo(OutboxFixture.FAST_RETRY.maxAttempts());
        assertThat(dead.error()).contains("no such account");
        IntStream.range(1, 40).forEach(key -> sideEffects.awaitEntries("key" + key, generateNumbers(6)));
        waitUntil(() -> assertThat(sideEffects.getEntries("shipping")).hasSize(240));
        assertThat(sideEffects.getEntries("key0")).containsExactly(generateNumbers(3));

        shouldFail.set(false);
        assertThat(fixture.admin.retryDead(BILLING)).isOne();
        sideEffects.awaitEntries("key0", generateNumbers(6));
    }

    @Test
    void undeserializableEventBecomesDeadWithoutPayloadInError() {
        fixture.outbox.listen(Listener.of(
                "orders", "billing", Order.class, order -> sideEffects.addEntry("billing", "" + order.number())));
        fixture.commitEvents("key", "{\"number\": 1}", "secret", "{\"number\": 2}");
        fixture.outbox.startRelay();

        HeldEvent dead = awaitDeadEvent();
        assertThat(dead.error()).contains("Cannot read the payload as", "Order").doesNotContain("secret");
        assertThat(fixture.admin.discard(BILLING, dead.id())).isTrue();
        sideEffects.awaitEntries("billing", "1", "2");
    }

    @Test
    void commitFailureIsAttributedToEventThatCausedIt() {
        fixture.outbox.listen(Listener.of("orders", "billing", String.class, payload -> {
            sideEffects.addEntry("billing", payload);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCommit(boolean readOnly) {
                    assertThat(payload).isNotEqualTo("6");
                }
            });
        }));
        List<UUID> ids = fixture.commitEvents("key", generateNumbers(20));
        fixture.outbox.startRelay();

        assertThat(awaitDeadEvent().id()).isEqualTo(ids.get(6).toString());
        assertThat(sideEffects.getEntries("billing")).containsExactly(generateNumbers(6));
    }

    @Test
    void listenerDoesNotCommitAfterInnerTransactionSetsRollbackOnly() {
        fixture.outbox.listen(Listener.of("orders", "billing", String.class, payload -> {
            sideEffects.addEntry("billing", payload);
            fixture.transactionTemplate.executeWithoutResult(status -> {
                if (payload.equals("2")) {
                    status.setRollbackOnly();
                }
            });
        }));
        List<UUID> ids = fixture.commitEvents("key", generateNumbers(5));
        fixture.outbox.startRelay();

        assertThat(awaitDeadEvent().id()).isEqualTo(ids.get(2).toString());
        assertThat(sideEffects.getEntries("billing")).containsExactly(generateNumbers(2));
    }

    /** PostgreSQL aborts the transaction, and MySQL only the statement. */
    @Test
    void caughtStatementErrorNeverDeletesEventWithoutItsSideEffects() {
        fixture.outbox.listen(Listener.of("orders", "billing", String.class, payload -> {
            sideEffects.addEntry("billing", payload);
            if (payload.equals("2")) {
                assertThatExceptionOfType(DataAccessException.class)
                        .isThrownBy(() -> fixture.jdbc.execute("SELECT nothing FROM side_effect"));
            }
        }));
        List<UUID> ids = fixture.commitEvents("key", generateNumbers(3));
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(Stream.concat(
                        sideEffects.getEntries("billing").stream(),
                        fixture.admin.dead(BILLING, null, 10).events().stream()
                                .map(dead -> "" + ids.indexOf(UUID.fromString(dead.id())))))
                .containsExactly(generateNumbers(3)));
    }

    @Test
    void eventsPublishedByListenerCommitWithItsTransaction() {
        AtomicInteger remainingFailures = new AtomicInteger(2);
        fixture.outbox.listen(Listener.of("orders", "billing", String.class, payload -> {
            fixture.publisher.publish("invoices", "invoice", payload);
            if (payload.equals("3") && remainingFailures.getAndDecrement() > 0) {
                throw new IllegalStateException("not yet");
            }
        }));
        fixture.outbox.listen(
                Listener.of("invoices", "mail", String.class, payload -> sideEffects.addEntry("mail", payload)));
        fixture.commitEvents("key", generateNumbers(6));
        fixture.outbox.startRelay();

        sideEffects.awaitEntries("mail", generateNumbers(6));
        fixture.drainQueue();
        assertThat(fixture.sink.getPayloads("invoice")).containsExactly(generateNumbers(6));
    }

    @Test
    void blockedAndOfflineGroupsDelayNeitherOtherGroupsNorBroker() {
        CountDownLatch listenerEntered = new CountDownLatch(1);
        CountDownLatch release = new CountDownLatch(1);
        fixture.createInstance(builder -> builder.subscribe("orders", "offline"));
        fixture.outbox.listen(Listener.of("orders", "blocked", String.class, payload -> {
            listenerEntered.countDown();
            release.await();
        }));
        fixture.outbox.listen(sideEffects.createListener("billing"));
        fixture.outbox.startRelay();
        try {
            for (int i = 1; i <= 32; i++) {
                fixture.commitEvents("key" + i, "order");
                int expected = i;
                waitUntil(() -> assertThat(sideEffects.getEntries("billing")).hasSize(expected));
            }
            waitUntil(() -> assertThat(fixture.sink.deliveredRecords).hasSize(32));
            assertThat(listenerEntered.getCount()).isZero();
            assertThat(fixture.admin.backlog())
                    .filteredOn(backlog -> backlog.queued() == 32)
                    .extracting(Backlog::subscription)
                    .containsExactlyInAnyOrder("offline:orders", "blocked:orders");
        } finally {
            release.countDown();
        }
    }

    @Test
    void deadlocksBetweenListenerWorkersDoNotIncrementAttempts() {
        fixture.jdbc.execute("CREATE TABLE total (id integer PRIMARY KEY, amount integer)");
        fixture.jdbc.update("INSERT INTO total VALUES (0, 0), (1, 0), (2, 0)");
        Outbox singleAttemptInstance = fixture.createInstance(
                builder -> builder.retry(new RetrySettings(1, Duration.ofMillis(5), Duration.ofMillis(20))));
        singleAttemptInstance.listen(Listener.of("orders", "billing", String.class, payload -> {
            fixture.jdbc.update("UPDATE total SET amount = amount + 1 WHERE id = ?", Integer.parseInt(payload));
            Thread.sleep(1);
        }));
        Random random = new Random(1);
        fixture.runInTransaction(() -> IntStream.range(0, 600)
                .forEach(i -> fixture.publisher.publish("orders", "" + i, "" + random.nextInt(3))));
        singleAttemptInstance.startRelay();

        waitUntil(() -> assertThat(fixture.jdbc.queryForObject("SELECT sum(amount) FROM total", Integer.class))
                .isEqualTo(600));
    }

    private HeldEvent awaitDeadEvent() {
        waitUntil(
                () -> assertThat(fixture.admin.dead(BILLING, null, 10).events()).hasSize(1));
        return fixture.admin.dead(BILLING, null, 10).events().getFirst();
    }
}
