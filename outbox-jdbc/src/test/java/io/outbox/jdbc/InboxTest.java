package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.generateNumbers;
import static io.outbox.jdbc.OutboxFixture.runConcurrently;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.outbox.Inbox;
import io.outbox.OutboxException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

class InboxTest {
    @AutoClose
    private final OutboxFixture fixture = new OutboxFixture();

    private final SideEffectLog sideEffects = new SideEffectLog(fixture);
    private final Inbox inbox = fixture.outbox.inbox();

    @Test
    void callbackRunsOncePerConsumerAndId() {
        assertThat(processOnce("billing", "a")).isTrue();
        assertThat(processOnce("billing", "a")).isFalse();
        assertThat(processOnce("shipping", "a")).isTrue();
        List<String> similarIds = List.of("A", "a ", "á", "😀", "😁", "'; --");
        assertThat(similarIds).allMatch(id -> processOnce("billing", id));

        assertThat(sideEffects.getEntries("billing")).hasSize(1 + similarIds.size());
    }

    @Test
    void rollbackDiscardsRecordedId() {
        fixture.transactionTemplate.executeWithoutResult(status -> {
            processOnce("billing", "a");
            status.setRollbackOnly();
        });

        assertThat(processOnce("billing", "a")).isTrue();
        assertThat(sideEffects.getEntries("billing")).containsExactly("a");
    }

    @Test
    void idIsNotRecordedWhenCallerCatchesCallbackException() {
        assertThatThrownBy(() ->
                        fixture.runInTransaction(() -> assertThatThrownBy(() -> inbox.once("billing", "a", () -> {
                                    throw new IllegalStateException("declined");
                                }))
                                .hasMessage("declined")))
                .hasMessageContaining("the callback of Inbox.once");

        assertThat(processOnce("billing", "a")).isTrue();
    }

    @Test
    void concurrentDuplicatesRunCallbackOncePerId() {
        AtomicInteger callbackCount = new AtomicInteger();
        runConcurrently(4, thread -> {
            for (String id : generateNumbers(100)) {
                fixture.runInTransaction(() -> inbox.once("billing", id, callbackCount::incrementAndGet));
            }
        });

        assertThat(callbackCount).hasValue(100);
    }

    @Test
    void duplicateBlocksOnFirstTransactionAndRunsAfterItsRollback() {
        CompletableFuture<Boolean> duplicateResult = fixture.transactionTemplate.execute(status -> {
            processOnce("billing", "a");
            var duplicate = CompletableFuture.supplyAsync(() -> processOnce("billing", "a"));
            await().during(Duration.ofMillis(200)).until(() -> !duplicate.isDone());
            status.setRollbackOnly();
            return duplicate;
        });

        assertThat(duplicateResult.join()).isTrue();
        assertThat(sideEffects.getEntries("billing")).containsExactly("a");
    }

    @ParameterizedTest
    @ValueSource(ints = {TransactionDefinition.ISOLATION_REPEATABLE_READ, TransactionDefinition.ISOLATION_SERIALIZABLE})
    @OnPostgreSql
    void idCommittedAfterSnapshotIsDuplicateAndNotSerializationFailure(int isolationLevel) {
        TransactionTemplate template = new TransactionTemplate(fixture.transactionManager);
        template.setIsolationLevel(isolationLevel);

        template.executeWithoutResult(_ -> {
            assertThat(inbox.once("billing", "first", () -> {})).isTrue();
            assertThat(CompletableFuture.supplyAsync(() -> processOnce("billing", "b"))
                            .join())
                    .isTrue();

            assertThat(inbox.once("billing", List.of("a", "b", "c", "first"), id -> id, _ -> {}))
                    .containsExactly("a", "c");
        });

        assertThat(fixture.countRows("io_outbox.outbox_inbox")).isEqualTo(4);
    }

    @Test
    void batchCallbackReceivesNewEventsInInputOrder() {
        processOnce("billing", "b");
        List<List<String>> calls = new ArrayList<>();
        List<String> events = List.of("c1", "b1", "a1", "c2");

        for (int i = 0; i < 2; i++) {
            fixture.runInTransaction(() -> inbox.once("billing", events, event -> event.substring(0, 1), calls::add));
        }

        assertThat(calls).containsExactly(List.of("c1", "a1"));
    }

    @Test
    void batchesWithSameIdsInDifferentOrderDoNotDeadlock() {
        AtomicInteger callbackCount = new AtomicInteger();
        runConcurrently(4, thread -> {
            List<String> ids = Arrays.asList(generateNumbers(2500));
            Collections.shuffle(ids, new Random(thread));
            fixture.runInTransaction(
                    () -> inbox.once("billing", ids, id -> id, newIds -> callbackCount.addAndGet(newIds.size())));
        });

        assertThat(callbackCount).hasValue(2500);
    }

    @Test
    void expiredIdsArePurgedAndRecentIdsAreRetained() {
        processOnce("billing", "old");
        fixture.jdbc.update(fixture.outbox
                .captureContext()
                .qualifySchema("UPDATE io_outbox.outbox_inbox SET processed_at = '2020-01-01 00:00:00'"));
        processOnce("billing", "recent");
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(processOnce("billing", "old")).isTrue());
        assertThat(processOnce("billing", "recent")).isFalse();
    }

    @Test
    void inboxRequiresTransaction() {
        assertThatThrownBy(() -> inbox.once("billing", "a", () -> sideEffects.addEntry("billing", "a")))
                .isInstanceOf(OutboxException.class)
                .hasMessageContaining("transaction");
        assertThat(sideEffects.getEntries("billing")).isEmpty();
    }

    @Test
    void maximumLengthNamesAreAcceptedAndInvalidIdsAreRejected() {
        String maxLengthId = new Random(1)
                .ints(Inbox.MAX_ID_BYTES, '!', '~')
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
        String consumer = maxLengthId.substring(0, Inbox.MAX_CONSUMER_BYTES);
        fixture.runInTransaction(
                () -> assertThat(inbox.once(consumer, maxLengthId, () -> {})).isTrue());

        for (String id : List.of(maxLengthId + "x", "", "\ud800")) {
            assertThatThrownBy(() -> processOnce("billing", id)).hasMessageContaining("1 to 2000 bytes");
        }
    }

    private boolean processOnce(String consumer, String id) {
        return fixture.transactionTemplate.execute(
                status -> inbox.once(consumer, id, () -> sideEffects.addEntry(consumer, id)));
    }
}
