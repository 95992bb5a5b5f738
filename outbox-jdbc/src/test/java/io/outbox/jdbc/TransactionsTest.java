package io.outbox.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NESTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_SUPPORTS;

import io.outbox.Header;
import io.outbox.OutboxEvent;
import io.outbox.OutboxException;
import io.outbox.OutboxPublisher;
import io.outbox.PayloadSerializer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionTimedOutException;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionsTest {

    private final OutboxFixture fixture = new OutboxFixture();
    private final OutboxEvent event = OutboxEvent.to("orders").key("k").payload("event");

    @BeforeEach
    void createBusinessTable() {
        fixture.jdbc.execute("CREATE TABLE business (id int PRIMARY KEY)");
    }

    @AfterEach
    void closeFixture() {
        fixture.close();
    }

    @Test
    void onlyCommittedEventsAreDelivered() {
        fixture.commitEvents("k", "first", "second");
        fixture.runInTransaction(PROPAGATION_REQUIRED, status -> {
            publishPayload("rolled back");
            status.setRollbackOnly();
        });
        fixture.commitEvents("k", "third");

        assertThat(fixture.drainQueue()).containsExactly("first", "second", "third");
    }

    @Test
    void savepointRollbackDiscardsOnlyEventsPublishedAfterSavepoint() {
        fixture.runInTransaction(() -> {
            publishPayload("before");
            fixture.runInTransaction(PROPAGATION_NESTED, outer -> {
                publishPayload("dropped");
                fixture.runInTransaction(PROPAGATION_NESTED, inner -> publishPayload("dropped with its parent"));
                outer.setRollbackOnly();
            });
            fixture.runInTransaction(PROPAGATION_NESTED, status -> publishPayload("released"));
            assertThat(fixture.countRows("io_outbox.outbox_event")).isZero();
            publishPayload("after");
        });

        assertThat(fixture.drainQueue()).containsExactly("before", "released", "after");
    }

    @Test
    void requiresNewTransactionCommitsItsEventsIndependently() {
        fixture.runInTransaction(PROPAGATION_REQUIRED, outer -> {
            publishPayload("outer");
            fixture.runInTransaction(PROPAGATION_REQUIRES_NEW, inner -> publishPayload("inner"));
            outer.setRollbackOnly();
        });
        fixture.runInTransaction(() -> {
            fixture.runInTransaction(PROPAGATION_REQUIRES_NEW, inner -> {
                publishPayload("inner, rolled back");
                inner.setRollbackOnly();
            });
            publishPayload("second outer");
        });

        assertThat(fixture.drainQueue()).containsExactly("inner", "second outer");
    }

    @Test
    void synchronizationCanPublishBeforeCommit() {
        fixture.runInTransaction(
                () -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        publishPayload("before commit");
                    }

                    @Override
                    public void beforeCompletion() {
                        publishPayload("before completion");
                    }
                }));

        assertThat(fixture.drainQueue()).containsExactly("before commit", "before completion");
    }

    @Test
    void publishAfterCommitIsRejected() {
        List<Throwable> failures = new ArrayList<>();
        Runnable attempts = () -> {
            failures.add(catchThrowable(() -> fixture.publisher.publish(event)));
            failures.add(catchThrowable(
                    () -> fixture.publisher.publish(DataSourceUtils.getConnection(fixture.pool), event)));
        };
        fixture.runInTransaction(
                () -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        attempts.run();
                    }

                    @Override
                    public void afterCompletion(int status) {
                        attempts.run();
                    }
                }));

        assertThat(failures)
                .hasSize(4)
                .allSatisfy(failure -> assertThat(failure).hasMessageContaining("already committed"));
        assertThat(fixture.drainQueue()).isEmpty();
    }

    @Test
    void publishWithoutTransactionIsRejected() {
        Runnable rejectionCheck = () -> assertPublishRejected("there is no transaction");
        rejectionCheck.run();
        fixture.runInTransaction(PROPAGATION_SUPPORTS, status -> rejectionCheck.run());
        fixture.runInTransaction(
                () -> fixture.runInTransaction(PROPAGATION_NOT_SUPPORTED, status -> rejectionCheck.run()));
    }

    @Test
    void publishInReadOnlyTransactionIsRejected() {
        fixture.transactionTemplate.setReadOnly(true);
        fixture.runInTransaction(() -> assertPublishRejected("read-only"));
    }

    @Test
    void transactionOnAnotherDataSourceIsRejectedEvenWithOutboxConnectionBound() {
        JdbcTransactionManager other = new JdbcTransactionManager(new DelegatingDataSource(fixture.pool));
        Outbox.attach(other);
        Runnable otherTransaction = () -> new TransactionTemplate(other).executeWithoutResult(status -> {
            fixture.countRows("business");
            assertPublishRejected("another DataSource");
        });

        otherTransaction.run();
        fixture.runInTransaction(otherTransaction);
    }

    @Test
    void unattachedTransactionManagerIsRejected() {
        TransactionTemplate unattachedTemplate = new TransactionTemplate(new JdbcTransactionManager(fixture.pool));
        unattachedTemplate.setPropagationBehavior(PROPAGATION_REQUIRES_NEW);

        fixture.runInTransaction(
                () -> unattachedTemplate.executeWithoutResult(status -> assertPublishRejected("Outbox.attach")));
    }

    @Test
    void timeoutDuringEventInsertRollsBackBusinessData() {
        fixture.transactionTemplate.setTimeout(1);

        assertThatThrownBy(() -> fixture.runInTransaction(() -> {
                    fixture.jdbc.update("INSERT INTO business VALUES (1)");
                    publishPayload("late");
                    await().pollInSameThread()
                            .pollDelay(Duration.ofMillis(1100))
                            .until(() -> true);
                }))
                .isInstanceOf(OutboxException.class)
                .hasMessageContaining("rolls back");
        assertThat(fixture.countRows("business")).isZero();
    }

    @Test
    void failedEventInsertRollsBackBusinessDataWithoutPayloadInError() {
        fixture.jdbc.execute(
                fixture.qualifySchema("ALTER TABLE io_outbox.outbox_event ADD CHECK (length(topic) <> 6)"));

        assertThatThrownBy(() -> fixture.runInTransaction(() -> {
                    fixture.jdbc.update("INSERT INTO business VALUES (1)");
                    publishPayload("secret");
                }))
                .hasMessageContaining("rolls back")
                .hasMessageNotContaining("secret")
                .hasMessageNotContaining(HexFormat.of().formatHex("secret".getBytes(UTF_8)));
        assertThat(fixture.countRows("business")).isZero();
    }

    @Test
    @OnPostgreSql
    void commitThrowsAfterCaughtErrorAbortedTransaction() {
        assertThatThrownBy(() -> fixture.runInTransaction(() -> {
                    publishPayload("of a broken transaction");
                    assertThatThrownBy(() -> fixture.jdbc.update("INSERT INTO business VALUES (NULL)"))
                            .isNotNull();
                }))
                .hasMessageContainingAll("rolls back", "not-null constraint");
        assertThat(fixture.drainQueue()).isEmpty();
    }

    @Test
    void plainConnectionCommitsAndRollsBackItsEvents() throws SQLException {
        try (Connection connection = fixture.beginTransaction()) {
            fixture.publisher.publish(connection, event.payload("rolled back"));
            connection.rollback();
            fixture.publisher.publish(connection, event);
            connection.commit();
            connection.setAutoCommit(true);
            assertThatThrownBy(() -> fixture.publisher.publish(connection, event))
                    .hasMessageContaining("setAutoCommit(false)");
        }

        assertThat(fixture.drainQueue()).containsExactly("event");
    }

    @Test
    void springManagedConnectionPreservesCallOrderThroughAnyProxy() {
        fixture.runInTransaction(() -> {
            publishPayload("1");
            fixture.jdbc.execute(
                    (ConnectionCallback<UUID>) connection -> fixture.publisher.publish(connection, event.payload("2")));
            new JdbcTemplate(new TransactionAwareDataSourceProxy(fixture.pool)).execute((ConnectionCallback<UUID>)
                    connection -> fixture.publisher.publish(connection, event.payload("3")));
            publishPayload("4");
        });

        assertThat(fixture.drainQueue()).containsExactly("1", "2", "3", "4");
    }

    @Test
    void transactionExceptionFromCallbackDoesNotCommitDataWithoutEvents() {
        assertThatThrownBy(() -> fixture.runInTransaction(() -> {
                    fixture.jdbc.update("INSERT INTO business VALUES (1)");
                    publishPayload("event");
                    TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void beforeCommit(boolean readOnly) {
                            throw new TransactionTimedOutException("from a statement in this callback");
                        }
                    });
                }))
                .isInstanceOf(TransactionTimedOutException.class);

        assertThat(fixture.countRows("business")).isZero();
    }

    @Test
    void failedRollbackDoesNotCommitDataWithoutEvents() {
        JdbcTransactionManager manager = new JdbcTransactionManager(fixture.pool) {
            @Override
            protected void doRollback(DefaultTransactionStatus status) {
                throw new OutOfMemoryError("simulated");
            }
        };
        Outbox.attach(manager);

        assertThatThrownBy(() -> new TransactionTemplate(manager).executeWithoutResult(status -> {
                    fixture.jdbc.update("INSERT INTO business VALUES (1)");
                    publishPayload("event");
                    status.setRollbackOnly();
                }))
                .hasMessage("simulated");

        assertThat(fixture.countRows("business")).isZero();
    }

    @Test
    void anyThrowableFromSerializerRollsBackAsOutboxException() {
        for (Throwable failure :
                List.of(new IOException("secret"), new StackOverflowError(), new AssertionError("secret"))) {
            OutboxPublisher publisher = fixture.createInstance(
                            builder -> builder.serializer(new ThrowingSerializer(failure)))
                    .publisher();

            assertThatThrownBy(() -> fixture.runInTransaction(() -> {
                        fixture.jdbc.update("INSERT INTO business VALUES (1)");
                        publisher.publish(event.payload(1));
                    }))
                    .isInstanceOf(OutboxException.class)
                    .hasCause(failure)
                    .hasMessageNotContaining("secret");
        }
        assertThat(fixture.countRows("business")).isZero();
    }

    @Test
    @OnServer
    void sqlRoutineEventsPrecedeBufferedEventsOfSameTransaction() {
        fixture.runInTransaction(() -> {
            publishPayload("java 1");
            TestSqlDialect.publishEvent(fixture.jdbc, "'orders', 'k', 'sql 1', NULL, NULL");
            publishPayload("java 2");
            TestSqlDialect.publishEvent(fixture.jdbc, "'orders', 'k', 'sql 2', NULL, NULL");
        });

        assertThat(fixture.drainQueue()).containsExactly("sql 1", "sql 2", "java 1", "java 2");
    }

    private void publishPayload(String payload) {
        fixture.publisher.publish(event.payload(payload));
    }

    private void assertPublishRejected(String expectedMessage) {
        assertThatThrownBy(() -> fixture.publisher.publish(event))
                .isInstanceOf(OutboxException.class)
                .hasMessageContaining(expectedMessage);
    }

    private record ThrowingSerializer(Throwable failure) implements PayloadSerializer {

        @Override
        public byte[] serialize(String topic, List<Header> headers, Object payload) {
            return throwUnchecked(failure);
        }

        @Override
        public <T> T deserialize(String topic, List<Header> headers, byte[] payload, Class<T> type) {
            throw new UnsupportedOperationException();
        }

        @SuppressWarnings("unchecked")
        private static <E extends Throwable> byte[] throwUnchecked(Throwable failure) throws E {
            throw (E) failure;
        }
    }
}
