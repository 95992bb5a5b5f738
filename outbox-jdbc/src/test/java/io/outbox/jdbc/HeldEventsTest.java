package io.outbox.jdbc;

import static io.outbox.OutboxAdmin.BROKER;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.outbox.Backlog;
import io.outbox.HeldEvent;
import io.outbox.HeldPage;
import io.outbox.jdbc.settings.Retention;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.TransactionDefinition;

class HeldEventsTest {

    private final OutboxFixture fixture = new OutboxFixture(builder -> builder.retention(Retention.FOREVER));

    @BeforeEach
    void startRelay() {
        fixture.sink.rejectBadPayloads();
        fixture.outbox.startRelay();
    }

    @AfterEach
    void closeFixture() {
        fixture.close();
    }

    @Test
    void rejectedEventBecomesDeadAndBlocksOnlyItsKey() {
        UUID rejectedId = fixture.commitEvents("k", "before", "bad", "behind").get(1);
        awaitDeadCount(1);
        fixture.commitEvents("k", "later");
        fixture.transactionTemplate.execute(
                status -> fixture.publisher.publish("other-topic", "k", "same key, other topic"));
        Stream.of(OutboxFixture.generateNumbers(50)).forEach(key -> fixture.commitEvents(key, "other"));

        waitUntil(() -> assertThat(fixture.getBrokerBacklog())
                .extracting(Backlog::queued, Backlog::held, Backlog::dead)
                .containsExactly(0L, 2L, 1L));
        assertThat(fixture.sink.deliveredRecords).hasSize(52);
        assertThat(fixture.admin.dead(BROKER, null, 10).events())
                .extracting(
                        HeldEvent::id,
                        HeldEvent::key,
                        HeldEvent::attempts,
                        HeldEvent::error,
                        HeldEvent::followers,
                        HeldEvent::dead)
                .containsExactly(tuple(rejectedId.toString(), "k", 3, "it is bad", 2L, true));

        fixture.sink.acceptAllRecords();
        assertThat(fixture.admin.retry(BROKER, rejectedId.toString())).isTrue();
        assertThat(fixture.drainQueue()).endsWith("bad", "behind", "later");
        assertThat(fixture.countRows("io_outbox.outbox_held_key")).isZero();
        assertThat(fixture.countRows("io_outbox.outbox_history")).isEqualTo(55);
    }

    @Test
    void failedEventWithoutKeyBlocksNoOtherEvent() {
        fixture.commitEvents(null, "bad 1", "good", "bad 2");
        awaitDeadCount(2);
        fixture.commitEvents(null, OutboxFixture.generateNumbers(32));

        waitUntil(() -> assertThat(fixture.sink.deliveredRecords).hasSize(33));
    }

    @Test
    void blockedEventIsRetriedWithoutIncrementingAttempts() {
        AtomicInteger deliveryCount = new AtomicInteger();
        fixture.sink.outcomeFunction = record -> {
            deliveryCount.incrementAndGet();
            return new Outcome.Blocked("no such topic\0\n");
        };
        fixture.commitEvents("k", "1", "2");
        waitUntil(() -> assertThat(deliveryCount).hasValueGreaterThan(OutboxFixture.FAST_RETRY.maxAttempts()));

        assertThat(fixture.admin.held(BROKER, null, 10).events())
                .extracting(HeldEvent::attempts, HeldEvent::error, HeldEvent::dead)
                .containsExactly(tuple(0, "no such topic  ", false));
        fixture.sink.acceptAllRecords();
        assertThat(fixture.drainQueue()).containsExactly("1", "2");
    }

    @Test
    void discardingFirstEventOfKeyResetsAttemptCount() {
        List<UUID> ids = fixture.commitEvents("k", "bad 1", "good", "bad 2", "last");
        awaitDeadCount(1);
        assertThat(fixture.admin.discard(BROKER, ids.get(1).toString())).isFalse();

        assertThat(fixture.admin.discard(BROKER, ids.get(0).toString())).isTrue();
        awaitDeadCount(1);
        assertThat(fixture.admin.dead(BROKER, null, 1).events())
                .extracting(HeldEvent::id, HeldEvent::attempts)
                .containsExactly(tuple(ids.get(2).toString(), 3));

        fixture.admin.discard(BROKER, ids.get(2).toString());
        assertThat(fixture.drainQueue()).containsExactly("good", "last");
    }

    @Test
    void deadEventsArePaginatedAndRetriedInBulk() {
        fixture.runInTransaction(() -> Stream.of(OutboxFixture.generateNumbers(25))
                .forEach(key -> fixture.publisher.publish("orders", key, "bad")));
        awaitDeadCount(25);

        List<String> keys = new ArrayList<>();
        List<Integer> pageSizes = new ArrayList<>();
        String cursor = null;
        do {
            HeldPage page = fixture.admin.dead(BROKER, cursor, 10);
            page.events().forEach(event -> keys.add(event.key()));
            pageSizes.add(page.events().size());
            cursor = page.next();
        } while (cursor != null);
        assertThat(pageSizes).containsExactly(10, 10, 5);
        assertThat(keys).containsExactlyInAnyOrder(OutboxFixture.generateNumbers(25));

        fixture.sink.acceptAllRecords();
        assertThat(fixture.admin.retryDead(BROKER)).isEqualTo(25);
        assertThat(fixture.drainQueue()).hasSize(25);
    }

    @Test
    void pauseStopsDeliveryAndOldestAgeIncreases() {
        fixture.admin.pause(BROKER);
        fixture.commitEvents("k", "1");

        waitUntil(() -> assertThat(fixture.getBrokerBacklog().oldestAge()).isGreaterThan(Duration.ofMillis(300)));
        assertThat(fixture.getBrokerBacklog().paused()).isTrue();
        assertThat(fixture.sink.deliveredRecords).isEmpty();
        fixture.admin.resume(BROKER);
        assertThat(fixture.drainQueue()).containsExactly("1");
        assertThat(fixture.getBrokerBacklog().oldestAge()).isZero();
    }

    @Test
    void eraseDeletesOnlyGivenKeyFromEveryTable() {
        fixture.commitEvents("k", "in history", "bad", "held");
        fixture.commitEvents("other", "other's");
        awaitDeadCount(1);
        waitUntil(() -> assertThat(fixture.getBrokerBacklog().queued()).isZero());
        fixture.admin.pause(BROKER);
        fixture.commitEvents("k", "queued");
        fixture.transactionTemplate.execute(status -> fixture.publisher.publish("other-topic", "k", "other topic's"));

        assertThat(fixture.admin.erase("orders", "k")).isEqualTo(4);

        fixture.admin.resume(BROKER);
        fixture.commitEvents("k", "new");
        assertThat(fixture.drainQueue()).containsExactlyInAnyOrder("in history", "other's", "other topic's", "new");
        assertThat(fixture.countRows("io_outbox.outbox_history")).isEqualTo(3);
    }

    @Test
    void adminCallCommitsIndependentlyOfCallerTransaction() {
        fixture.runInTransaction(TransactionDefinition.PROPAGATION_REQUIRED, status -> {
            fixture.admin.pause(BROKER);
            fixture.publisher.publish("orders", "k", "rolled back");
            status.setRollbackOnly();
        });

        assertThat(fixture.getBrokerBacklog())
                .extracting(Backlog::paused, Backlog::queued)
                .containsExactly(true, 0L);
    }

    @Test
    void errorMessagesDescribeInvalidArguments() {
        assertThatThrownBy(() -> fixture.admin.pause("kafka")).hasMessageContaining("no subscription \"kafka\"");
        assertThatThrownBy(() -> fixture.admin.held(BROKER, null, 0)).hasMessageContaining("1 to 10000");
        assertThatThrownBy(() -> fixture.admin.held(BROKER, "x", 1)).hasMessageContaining("next()");
        assertThat(fixture.admin.retry(BROKER, "' OR true --")).isFalse();
    }

    private void awaitDeadCount(long expectedCount) {
        waitUntil(() -> assertThat(fixture.getBrokerBacklog().dead()).isEqualTo(expectedCount));
    }
}
