package io.outbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Listener;
import io.outbox.OutboxException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.PessimisticLockingFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** A deadlock rolls the whole transaction back, and later statements on the connection run in a new one. */
@OnMySql
class CaughtDeadlockTest {

    private final OutboxFixture fixture = new OutboxFixture();
    private final SideEffectLog sideEffects = new SideEffectLog(fixture);

    @BeforeEach
    void createRowsToLock() {
        fixture.jdbc.execute("CREATE TABLE contended (id int PRIMARY KEY)");
        fixture.jdbc.update("INSERT INTO contended VALUES (1), (2)");
    }

    @AfterEach
    void closeFixture() {
        fixture.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void caughtDeadlockFailsCommitAndPublishesNoEvent(boolean publishFirst) {
        Runnable publish = () -> fixture.publisher.publish("orders", "k", "order placed");

        assertThatThrownBy(() -> fixture.runInTransaction(() -> {
                    sideEffects.addEntry("shop", "order");
                    if (publishFirst) {
                        publish.run();
                    }
                    causeAndCatchDeadlock();
                    sideEffects.addEntry("shop", "afterwards");
                    if (!publishFirst) {
                        publish.run();
                    }
                }))
                .isInstanceOf(OutboxException.class)
                .hasMessageContaining("deadlock");

        assertThat(sideEffects.getEntries("shop")).isEmpty();
        fixture.commitEvents("k", "next transaction");
        assertThat(fixture.drainQueue()).containsExactly("next transaction");
    }

    @Test
    void inboxCallbackDoesNotCommitAfterDeadlockRolledBackItsId() {
        assertThatThrownBy(() ->
                        fixture.runInTransaction(() -> fixture.outbox.inbox().once("billing", "1", () -> {
                            causeAndCatchDeadlock();
                            sideEffects.addEntry("billing", "charged");
                        })))
                .hasMessageContaining("deadlock");

        assertThat(sideEffects.getEntries("billing")).isEmpty();
    }

    @Test
    void listenerSideEffectsCommitExactlyOnceAfterCaughtDeadlock() {
        AtomicBoolean isFirstAttempt = new AtomicBoolean(true);
        fixture.outbox.listen(Listener.of("orders", "group", String.class, payload -> {
            if (payload.equals("2") && isFirstAttempt.getAndSet(false)) {
                causeAndCatchDeadlock();
            }
            sideEffects.addEntry("group", payload);
        }));
        fixture.commitEvents("k", "1", "2", "3");
        fixture.outbox.startRelay();

        sideEffects.awaitEntries("group", "1", "2", "3");
    }

    @Test
    void commitSucceedsAfterCaughtStatementError() {
        fixture.runInTransaction(() -> {
            fixture.publisher.publish("orders", "k", "event");
            assertThatThrownBy(() -> fixture.jdbc.update("INSERT INTO contended VALUES (1)"))
                    .hasMessageContaining("Duplicate");
        });

        assertThat(fixture.drainQueue()).containsExactly("event");
    }

    /** InnoDB rolls back the transaction that modified fewer rows, regardless of which one completes the lock cycle. */
    private void causeAndCatchDeadlock() {
        String lockQuery = "SELECT id FROM contended WHERE id = ? FOR UPDATE";
        try (Connection connection = fixture.beginTransaction()) {
            JdbcTemplate otherSession = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
            otherSession.update("INSERT INTO side_effect (source) VALUES ('other')" + ", ('other')".repeat(100));
            otherSession.queryForList(lockQuery, 2);
            fixture.jdbc.queryForList(lockQuery, 1);
            CompletableFuture<?> blockedQuery =
                    CompletableFuture.runAsync(() -> otherSession.queryForList(lockQuery, 1));

            assertThatThrownBy(() -> fixture.jdbc.queryForList(lockQuery, 2))
                    .isInstanceOf(PessimisticLockingFailureException.class);
            blockedQuery.join();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
