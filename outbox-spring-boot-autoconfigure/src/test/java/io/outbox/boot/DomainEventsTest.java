package io.outbox.boot;

import static io.outbox.boot.ApplicationFixture.runInTransaction;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.outbox.OutboxException;
import io.outbox.PublishToOutbox;
import io.outbox.jdbc.Outbox;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.EventListener;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class DomainEventsTest {

    private final ApplicationFixture app = new ApplicationFixture();
    private final CollectingSink sink = new CollectingSink();

    @Test
    void applicationAndAggregateEventsArePublishedInRaisingTransaction() {
        app.createRunner()
                .withBean(OutboxSink.class, () -> sink)
                .withBean(FollowUpRaiser.class)
                .withUserConfiguration(Repositories.class)
                .run(context -> {
                    assertThatThrownBy(() -> context.publishEvent(new Opened(1)))
                            .isInstanceOf(OutboxException.class)
                            .hasMessageContaining("there is no transaction");
                    assertThatThrownBy(() -> runInTransaction(context, _ -> {
                                context.publishEvent(new Opened(2));
                                context.publishEvent(new Misspelt(2));
                            }))
                            .hasMessageContainingAll("Misspelt", "key=\"accountId\"", "[id]");

                    Account account = new Account();
                    account.id = 3;
                    account.raiseEvent(new Opened(3));
                    context.getBean(AccountRepository.class).save(account);
                    runInTransaction(context, _ -> {
                        context.publishEvent("not annotated");
                        context.publishEvent(new Closed(context, 3));
                    });

                    awaitEmptyQueues(context);
                    assertThat(sink.descriptions)
                            .hasSize(3)
                            .startsWith(
                                    "accounts 3 {\"accountId\":3}", "accounts 3 {\"accountId\":3,\"followUp\":true}");
                    assertThat(sink.descriptions.getLast())
                            .startsWith("accounts 3 {\"accountId\":3,\"timestamp\"")
                            .doesNotContain("source");
                });
    }

    @Test
    void asynchronousMulticasterDoesNotMoveEventOutOfTransaction() {
        SimpleApplicationEventMulticaster multicaster = new SimpleApplicationEventMulticaster();
        multicaster.setTaskExecutor(Thread.ofVirtual()::start);
        app.createJdbcRunner()
                .withBean(OutboxSink.class, () -> sink)
                .withBean("applicationEventMulticaster", SimpleApplicationEventMulticaster.class, () -> multicaster)
                .run(context -> {
                    runInTransaction(context, _ -> context.publishEvent(new Opened(1)));

                    awaitEmptyQueues(context);
                    assertThat(sink.descriptions).hasSize(1);
                });
    }

    @Test
    void eventGoesToOutboxOfCurrentTransaction() {
        app.createJdbcRunner()
                .withBean(OutboxSink.class, () -> sink)
                .withUserConfiguration(SeveralOutboxesTest.TwoDatabases.class, SeveralOutboxesTest.Archive.class)
                .withPropertyValues("spring.flyway.enabled=false", "outbox.relay.enabled=false")
                .run(context -> {
                    new TransactionTemplate(context.getBean("billingManager", PlatformTransactionManager.class))
                            .executeWithoutResult(_ -> context.publishEvent(new Opened(1)));

                    assertThat(context.getBeansOfType(Outbox.class).values())
                            .filteredOn(outbox ->
                                    outbox.admin().backlog().getFirst().queued() > 0)
                            .map(Outbox::name)
                            .containsExactly("billing");
                });
    }

    private static void awaitEmptyQueues(ApplicationContext context) {
        await().atMost(ApplicationFixture.TIMEOUT)
                .until(() -> ApplicationFixture.getBrokerBacklog(context).queued() == 0);
    }

    @PublishToOutbox(topic = "accounts", key = "accountId")
    interface AccountEvent {}

    record Opened(long accountId) implements AccountEvent {}

    record Verified(long accountId, boolean followUp) implements AccountEvent {}

    record Misspelt(long id) implements AccountEvent {}

    static class Closed extends ApplicationEvent implements AccountEvent {
        public final long accountId;

        Closed(Object source, long accountId) {
            super(source);
            this.accountId = accountId;
        }
    }

    record FollowUpRaiser(ApplicationEventPublisher events) {
        @EventListener
        void onOpened(Opened event) {
            events.publishEvent(new Verified(event.accountId(), true));
        }
    }

    interface AccountRepository extends CrudRepository<Account, Long> {}

    @Configuration(proxyBeanMethods = false)
    @EnableJpaRepositories(considerNestedRepositories = true)
    static class Repositories {}

    private static final class CollectingSink implements OutboxSink {
        final List<String> descriptions = new CopyOnWriteArrayList<>();

        @Override
        public List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) {
            records.forEach(record -> descriptions.add(record.topic() + " " + new String(record.key(), UTF_8) + " "
                    + new String(record.payload(), UTF_8)));
            return Collections.nCopies(records.size(), Outcome.DELIVERED);
        }
    }
}
