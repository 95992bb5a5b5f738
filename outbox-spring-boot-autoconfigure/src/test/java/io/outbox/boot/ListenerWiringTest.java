package io.outbox.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.outbox.Backlog;
import io.outbox.DeadEventHandler;
import io.outbox.NonRetryableEventException;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxListener;
import io.outbox.jdbc.Outbox;
import io.outbox.testservers.Loopback;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.samples.VisitListener;
import org.springframework.transaction.support.TransactionTemplate;

class ListenerWiringTest {

    private final ApplicationFixture app = new ApplicationFixture();
    private final ApplicationContextRunner runner = app.createJdbcRunner().withPropertyValues("outbox.local-topics=*");

    static class RejectingListener {
        @OutboxListener(topic = "orders", group = "billing")
        void onOrder(String order) {
            throw new NonRetryableEventException("rejected");
        }
    }

    static class RenamedListener {
        final List<String> received = new CopyOnWriteArrayList<>();

        @OutboxListener(topic = "visits", group = "notifications", previousGroups = "reminders")
        void onVisit(String visit) {
            received.add(visit);
        }
    }

    @Test
    void deadEventHandlerBeanMovesDeadEventToAnotherTopic() {
        runner.withBean(RejectingListener.class)
                .withBean(VisitListener.class)
                .withBean(DeadEventHandler.class, () -> (event, publisher) -> {
                    publisher.publish(event.copyTo("visits"));
                    return DeadEventHandler.Action.DISCARD;
                })
                .run(context -> {
                    ApplicationFixture.runInTransaction(context, outbox -> outbox.publish("orders", "7", "invalid"));

                    awaitReceived(context.getBean(VisitListener.class).received, "invalid");
                    assertThat(context.getBean(OutboxAdmin.class)
                                    .dead("billing:orders", null, 1)
                                    .events())
                            .isEmpty();
                });
    }

    @Test
    void renamedGroupReceivesTheBacklogOfItsPreviousGroup() {
        runner.withBean(VisitListener.class).run(context -> {
            context.getBean(Outbox.class).stopRelay();
            ApplicationFixture.runInTransaction(context, outbox -> outbox.publish("visits", "7", "queued"));
        });

        runner.withBean(RenamedListener.class).run(context -> {
            awaitReceived(context.getBean(RenamedListener.class).received, "queued");
            assertThat(context.getBean(OutboxAdmin.class).backlog())
                    .extracting(Backlog::subscription)
                    .containsExactly(OutboxAdmin.BROKER, "notifications:visits");
        });
    }

    @Test
    void listenerStartsWhileTheBrokerOfAKafkaTransactionManagerIsDown() {
        runner.withPropertyValues(
                        "spring.kafka.producer.transaction-id-prefix=shop",
                        "spring.kafka.bootstrap-servers=" + Loopback.HOST + ":" + Loopback.allocatePort())
                .withBean(VisitListener.class)
                .run(context -> {
                    assertThat(context).hasSingleBean(KafkaTransactionManager.class);
                    JdbcTransactionManager manager = new JdbcTransactionManager(context.getBean(DataSource.class));
                    Outbox.attach(manager);
                    new TransactionTemplate(manager)
                            .executeWithoutResult(_ ->
                                    context.getBean(Outbox.class).publisher().publish("visits", "7", "booked"));

                    awaitReceived(context.getBean(VisitListener.class).received, "booked");
                });
    }

    private static void awaitReceived(List<String> received, String expected) {
        await().atMost(ApplicationFixture.TIMEOUT)
                .untilAsserted(() -> assertThat(received).containsExactly(expected));
    }
}
