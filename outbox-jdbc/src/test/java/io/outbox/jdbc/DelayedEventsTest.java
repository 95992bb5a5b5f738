package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.generateNumbers;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.Header;
import io.outbox.OutboxEvent;
import io.outbox.sink.Outcome;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DelayedEventsTest {
    private static final Instant PAST = Instant.parse("2020-01-01T00:00:00Z");
    private static final Instant FAR_FUTURE = Instant.parse("2999-01-01T00:00:00Z");

    @AutoClose
    private final OutboxFixture fixture = new OutboxFixture();

    @Test
    void delayedEventIsNotDeliveredEarlyAndDoesNotBlockItsKey() {
        List<Instant> deliveryTimes = new CopyOnWriteArrayList<>();
        fixture.sink.outcomeFunction = record -> {
            deliveryTimes.add(Instant.now());
            return Outcome.DELIVERED;
        };
        fixture.outbox.startRelay();
        Instant dueTime = Instant.now().plusMillis(1200);
        UUID id = fixture.transactionTemplate.execute(status -> {
            fixture.publisher.publish(createEvent("much later", FAR_FUTURE));
            UUID reminderId =
                    fixture.publisher.publish(createEvent("soon", dueTime).type("Reminder"));
            fixture.publisher.publish("orders", "key", "now");
            return reminderId;
        });

        waitUntil(() -> assertThat(fixture.sink.getPayloads()).containsExactly("now", "soon"));
        assertThat(deliveryTimes.getLast()).isAfterOrEqualTo(dueTime);
        assertThat(fixture.sink.deliveredRecords.getLast().id()).isEqualTo(id.toString());
        assertThat(fixture.sink.deliveredRecords.getLast().headers())
                .extracting(Header::text)
                .contains("Reminder");
    }

    @Test
    void dueEventsAreEnqueuedOnceByAnyInstanceInDueTimeThenCallOrder() {
        try (Outbox closedInstance = fixture.createInstance(builder -> builder)) {
            fixture.runInTransaction(() -> {
                closedInstance.publisher().publish(createEvent("last", PAST.plusNanos(1000)));
                Stream.of(generateNumbers(12_000))
                        .forEach(number -> closedInstance.publisher().publish(createEvent(number, PAST)));
            });
        }
        fixture.outbox.startRelay();
        fixture.createInstance(builder -> builder).startRelay();

        waitUntil(() -> assertThat(fixture.sink.getPayloads()).endsWith("last"));
        assertThat(fixture.sink.getPayloads().subList(0, fixture.sink.deliveredRecords.size() - 1))
                .isEqualTo(List.of(generateNumbers(12_000)));
    }

    @Test
    void rollbackDiscardsDelayedEvents() throws SQLException {
        UUID rolledBackBySpring = fixture.transactionTemplate.execute(status -> {
            status.setRollbackOnly();
            return fixture.publisher.publish(createEvent("a", FAR_FUTURE));
        });
        try (Connection connection = fixture.beginTransaction()) {
            UUID rolledBack = fixture.publisher.publish(connection, createEvent("b", FAR_FUTURE));
            connection.rollback();
            UUID committed = fixture.publisher.publish(connection, createEvent("c", FAR_FUTURE));
            connection.commit();

            assertThat(Stream.of(rolledBackBySpring, rolledBack, committed).map(fixture.admin::cancel))
                    .containsExactly(false, false, true);
        }
    }

    @Test
    void cancelCommitsAndRollsBackWithItsTransaction() {
        UUID cancelled = commitDelayedEvent("cancelled", PAST);
        UUID kept = commitDelayedEvent("kept", PAST);
        fixture.runInTransaction(() -> {
            assertThat(fixture.publisher.cancel(cancelled)).isTrue();
            assertThat(fixture.publisher.cancel(fixture.publisher.publish(createEvent("never written", PAST))))
                    .isTrue();
        });
        fixture.transactionTemplate.executeWithoutResult(status -> {
            assertThat(fixture.publisher.cancel(kept)).isTrue();
            publishOnOtherThreadAndAwaitDelivery("not blocked by cancel");
            status.setRollbackOnly();
        });

        waitUntil(() -> assertThat(fixture.sink.getPayloads()).containsExactly("not blocked by cancel", "kept"));
        assertThat(fixture.admin.cancel(kept)).isFalse();
    }

    @Test
    void cancelConcurrentWithEnqueueReturnsWhetherEventWasCancelled() {
        List<UUID> ids = fixture.transactionTemplate.execute(status -> Stream.of(generateNumbers(300))
                .map(number -> fixture.publisher.publish(createEvent(number, PAST)))
                .toList());
        commitDelayedEvent("end", PAST.plusSeconds(1));
        fixture.outbox.startRelay();
        List<String> uncancelledPayloads = ids.stream()
                .filter(id -> !fixture.admin.cancel(id))
                .map(id -> "" + ids.indexOf(id))
                .toList();

        waitUntil(() -> assertThat(fixture.sink.getPayloads()).contains("end"));
        assertThat(fixture.drainQueue())
                .filteredOn(payload -> !payload.equals("end"))
                .isEqualTo(uncancelledPayloads);
    }

    @Test
    void delayedEventIsRoutedToSubscriptionsThatExistAtDueTime() {
        SideEffectLog sideEffects = new SideEffectLog(fixture);
        commitDelayedEvent("reminder", PAST);
        fixture.outbox.listen(sideEffects.createListener("billing"));
        fixture.outbox.startRelay();

        sideEffects.awaitEntries("billing", "reminder");
        assertThat(fixture.drainQueue()).containsExactly("reminder");
    }

    @Test
    void unroutableDelayedEventIsRetainedAndBlocksNoOtherEvent() {
        UUID unroutableId = commitDelayedEvent("unroutable", PAST);
        fixture.runInTransaction(() -> fixture.publisher.publish(
                OutboxEvent.to("other").payload("routable").deliverAt(PAST)));
        fixture.createInstance(builder -> builder.localTopics(List.of("orders")))
                .startRelay();

        waitUntil(() -> assertThat(fixture.sink.getPayloads()).containsExactly("routable"));
        assertThat(fixture.admin.cancel(unroutableId)).isTrue();
    }

    @Test
    void eraseDeletesDelayedEventsOfKey() {
        UUID id = commitDelayedEvent("personal", FAR_FUTURE);

        assertThat(fixture.admin.erase("orders", "key")).isOne();
        assertThat(fixture.admin.cancel(id)).isFalse();
    }

    private void publishOnOtherThreadAndAwaitDelivery(String payload) {
        CompletableFuture.runAsync(() -> commitDelayedEvent(payload, PAST)).join();
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(fixture.sink.getPayloads()).contains(payload));
    }

    private UUID commitDelayedEvent(String payload, Instant dueTime) {
        return fixture.transactionTemplate.execute(status -> fixture.publisher.publish(createEvent(payload, dueTime)));
    }

    private static OutboxEvent createEvent(String payload, Instant dueTime) {
        return OutboxEvent.to("orders").key("key").payload(payload).deliverAt(dueTime);
    }
}
