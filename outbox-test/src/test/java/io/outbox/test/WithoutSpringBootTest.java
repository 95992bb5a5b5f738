package io.outbox.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.DeadEventHandler;
import io.outbox.Listener;
import io.outbox.NonRetryableEventException;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.Outbox;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class WithoutSpringBootTest {
    private final List<String> receivedPayloads = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                ";MODE=PostgreSQL;DATABASE_TO_LOWER=TRUE",
                ";MODE=MySQL;DATABASE_TO_LOWER=TRUE",
                ";MODE=MariaDB;DATABASE_TO_UPPER=FALSE"
            })
    void supportsEveryH2CompatibilityMode(String mode) {
        Service shop = Service.create(mode);
        OutboxTester tester = new OutboxTester(shop.outbox());

        for (String id : List.of("a", "a", "A")) {
            shop.runInTransaction(() -> shop.outbox()
                    .inbox()
                    .once(
                            "shop",
                            id,
                            () -> shop.publish(OutboxEvent.to("orders").payload(id))));
        }

        assertThat(tester).payloads(String.class).containsExactly("a", "A");
    }

    @Test
    void listenerOfAnotherOutboxRunsInTransactionOfItsDatabase() {
        Service shop = Service.create("");
        Service billing = Service.create("");
        billing.outbox()
                .listen(Listener.of(
                        "orders",
                        "billing",
                        String.class,
                        order -> billing.publish(OutboxEvent.to("invoices").payload(order))));
        OutboxTester tester = new OutboxTester(shop.outbox(), billing.outbox());
        billing.runInTransaction(() -> billing.publish(OutboxEvent.to("orders").payload("42")));

        shop.runInTransaction(tester::deliverAll);

        assertThat(tester).onTopic("invoices").payloads(String.class).containsExactly("42");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void listenerCancelsLaterDelayedEvent(boolean inOneTransaction) {
        Service shop = Service.create("");
        OutboxTester tester = new OutboxTester(shop.outbox());
        List<UUID> ids = new ArrayList<>();
        shop.outbox().listen(Listener.of("reminders", "mail", String.class, text -> {
            receivedPayloads.add(text);
            if (text.equals("0")) {
                shop.outbox().publisher().cancel(ids.get(1));
            }
        }));
        Instant time = Instant.parse("2100-01-01T00:00:00.000000001Z");

        shop.runInTransaction(() -> {
            IntStream.range(0, 2000)
                    .forEach(i -> ids.add(shop.publish(
                            OutboxEvent.to("reminders").payload("" + i).deliverAt(time))));
            if (inOneTransaction) {
                tester.deliverAllDueBy(time);
            }
        });
        tester.deliverAllDueBy(time);

        assertThat(receivedPayloads).hasSize(1999).startsWith("0", "2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rejectsDatabaseWithForeignEventsAndKeepsThem(boolean delayed) {
        Service shop = Service.create("");
        OutboxEvent event = OutboxEvent.to("orders").deliverAt(delayed ? Instant.parse("2100-01-01T00:00:00Z") : null);
        UUID id = shop.transactions().execute(_ -> shop.publish(event));

        assertThatThrownBy(() -> new OutboxTester(shop.outbox())).hasMessageContaining("dedicated database");

        assertThat(shop.outbox().admin().backlog().getFirst().queued()).isEqualTo(delayed ? 0 : 1);
        assertThat(shop.outbox().admin().cancel(id)).isEqualTo(delayed);
    }

    @Test
    void discardsEventsOfEarlierTester() {
        Service shop = Service.create("");
        var _ = new OutboxTester(shop.outbox());
        shop.runInTransaction(() -> shop.publish(OutboxEvent.to("orders")));

        assertThat(new OutboxTester(shop.outbox())).isEmpty();
    }

    @Test
    void nonRetryableEventReachesDeadEventHandler() {
        Service shop = Service.create("");
        shop.outbox()
                .listen(Listener.of("orders", "mail", String.class, _ -> {
                            throw new NonRetryableEventException("invalid address");
                        })
                        .transactional(false));
        shop.outbox().handleDeadEvents((dead, publisher) -> {
            publisher.publish(dead.copyTo("orders.dlt"));
            return DeadEventHandler.Action.DISCARD;
        });
        OutboxTester tester = new OutboxTester(shop.outbox());
        shop.runInTransaction(() -> shop.publish(OutboxEvent.to("orders").payload("42")));

        tester.deliverAll();

        assertThat(tester).onTopic("orders.dlt").payloads(String.class).containsExactly("42");
    }

    private record Service(Outbox outbox, TransactionTemplate transactions) {
        static Service create(String mode) {
            DataSource dataSource =
                    new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1" + mode);
            JdbcTransactionManager manager = new JdbcTransactionManager(dataSource);
            Outbox.attach(manager);
            return new Service(Outbox.builder(dataSource).build(), new TransactionTemplate(manager));
        }

        void runInTransaction(Runnable callback) {
            transactions.executeWithoutResult(_ -> callback.run());
        }

        UUID publish(OutboxEvent event) {
            return outbox.publisher().publish(event);
        }
    }
}
