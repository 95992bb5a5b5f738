package io.outbox.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Inbox;
import io.outbox.OutboxException;
import io.outbox.testservers.Product;
import io.outbox.testservers.TestDatabases;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.hibernate.FlushMode;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionTemplate;

class JpaTest {

    private static final String AUDIT_ON_POSTGRESQL = """
            CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit (balance) VALUES (NEW.balance); RETURN NEW; END';
            CREATE TRIGGER audit AFTER UPDATE ON account FOR EACH ROW EXECUTE FUNCTION audit();
            """;
    private static final String AUDIT_ON_MYSQL =
            "CREATE TRIGGER audit AFTER UPDATE ON account FOR EACH ROW INSERT INTO audit (balance) VALUES (NEW.balance)";

    private final ApplicationFixture app = new ApplicationFixture();

    @Test
    void eventsFollowCommitOrderOfConcurrentUpdates() {
        ApplicationContextRunner runner = app.createRunner();
        if (TestDatabases.product() == Product.MARIADB) {
            // Snapshot isolation rejects the concurrent updates that this test orders.
            runner = runner.withPropertyValues(
                    "spring.datasource.hikari.connection-init-sql=SET innodb_snapshot_isolation = 0");
        }
        runner.run(context -> {
            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            jdbc.execute("INSERT INTO account (id, balance) VALUES (1, -1)");
            jdbc.execute("CREATE TABLE audit (sequence_number serial, balance text)");
            jdbc.execute(TestDatabases.isPostgreSql() ? AUDIT_ON_POSTGRESQL : AUDIT_ON_MYSQL);
            try (ExecutorService executor = Executors.newFixedThreadPool(6)) {
                for (int i = 0; i < 400; i++) {
                    long balance = i;
                    // Hibernate locks the row only when it flushes, after the call to publish.
                    executor.execute(() -> ApplicationFixture.runInTransaction(context, outbox -> {
                        findAccount(context).balance = balance;
                        outbox.publish(app.topic, "account", Long.toString(balance));
                    }));
                }
            }

            assertThat(app.awaitPayloads(context))
                    .hasSize(400)
                    .endsWith(jdbc.queryForObject("SELECT balance FROM account", String.class))
                    .isEqualTo(jdbc.queryForList("SELECT balance FROM audit ORDER BY sequence_number", String.class));
        });
    }

    @Test
    void entityCallbackPublishesDuringFinalFlushAndRollbackDiscardsEvents() {
        app.createRunner()
                .withPropertyValues(
                        "spring.flyway.enabled=false",
                        "spring.jpa.hibernate.ddl-auto=create",
                        "spring.jpa.defer-datasource-initialization=true")
                .run(context -> {
                    context.getBean(JdbcTemplate.class).update("INSERT INTO account (id, balance) VALUES (1, 0)");
                    assertThatThrownBy(() -> ApplicationFixture.runInTransaction(context, outbox -> {
                                outbox.publish(app.topic, "account", "rolled back");
                                context.getBean(TransactionTemplate.class)
                                        .executeWithoutResult(inner -> inner.setRollbackOnly());
                            }))
                            .isInstanceOf(UnexpectedRollbackException.class);

                    ApplicationFixture.runInTransaction(context, outbox -> findAccount(context).note = app.topic);

                    assertThat(app.awaitPayloads(context)).containsExactly("from the callback");
                });
    }

    @Test
    void outboxAddsNoFlushAndKeepsExceptionTypes() {
        app.createRunner().run(context -> {
            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            jdbc.execute("INSERT INTO account (id, balance) VALUES (1, 0)");
            Supplier<Long> balance = () -> jdbc.queryForObject("SELECT balance FROM account", Long.class);

            for (boolean publishes : List.of(false, true)) {
                ApplicationFixture.runInTransaction(context, outbox -> {
                    EntityManagerFactoryUtils.getTransactionalEntityManager(context.getBean(EntityManagerFactory.class))
                            .unwrap(Session.class)
                            .setHibernateFlushMode(FlushMode.MANUAL);
                    findAccount(context).balance = 99;
                    if (publishes) {
                        outbox.publish(app.topic, "account", "manual flush mode");
                    }
                });
                assertThat(balance.get()).isZero();
            }

            ApplicationFixture.runInTransaction(context, _ -> {
                findAccount(context).balance = 10;
                findAccount(context).modifyAfterUpdate = true;
            });
            assertThat(balance.get()).isEqualTo(10);

            assertThatThrownBy(() -> ApplicationFixture.runInTransaction(context, outbox -> {
                        findAccount(context).balance = 20;
                        outbox.publish(app.topic, "account", "rolled back");
                        assertThatThrownBy(() -> context.getBean(Inbox.class).once("consumer", "id", () -> {
                                    throw new IllegalStateException("callback failure");
                                }))
                                .hasMessage("callback failure");
                    }))
                    .isInstanceOf(OutboxException.class);
            assertThat(balance.get()).isEqualTo(10);
            assertThat(app.awaitPayloads(context)).containsExactly("manual flush mode");
        });
    }

    private static Account findAccount(ApplicationContext context) {
        EntityManager entityManager =
                EntityManagerFactoryUtils.getTransactionalEntityManager(context.getBean(EntityManagerFactory.class));
        return entityManager.find(Account.class, 1L);
    }
}
