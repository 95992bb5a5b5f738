package io.outbox.test.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Header;
import io.outbox.Inbox;
import io.outbox.OutboxEvent;
import io.outbox.OutboxException;
import io.outbox.OutboxPublisher;
import io.outbox.test.OutboxTester;
import io.outbox.test.PublishedEvent;
import jakarta.persistence.EntityManager;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.test.context.transaction.TestTransaction;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** The contract for every kind of test. Spring reads {@code @Transactional} from the class that declares a test. */
@Transactional
abstract class TesterContract {
    final String id = UUID.randomUUID().toString();

    @Autowired
    OutboxTester tester;

    @Autowired
    OutboxPublisher outbox;

    @Autowired
    Inbox inbox;

    @Autowired
    Purchases purchases;

    @Autowired
    Billing billing;

    @Autowired
    EntityManager entityManager;

    @Autowired
    TransactionTemplate transactions;

    @Autowired
    DataSource dataSource;

    abstract boolean hasTransaction();

    @BeforeEach
    void resetState() {
        if (!hasTransaction()) {
            TestTransaction.end();
        }
        billing.mailedInvoices.clear();
        billing.failing = false;
    }

    @Test
    void recordsDomainEvents() {
        purchases.refundPurchase(id);

        assertThat(tester)
                .onTopic("refunds")
                .withKey(id)
                .withType("Refunded")
                .payloads(Purchases.Refunded.class)
                .containsExactly(new Purchases.Refunded(id));
    }

    @RepeatedTest(2)
    void recordsEventsOfCurrentTestWithApplicationSerializer() {
        purchases.placePurchase(id);

        assertThat(tester).hasSize(1);
        assertThat(tester)
                .onTopic("purchases")
                .withKey(id)
                .withType("Placed")
                .withHeader("tenant", "acme")
                .payloads(Purchases.Placed.class)
                .containsExactly(new Purchases.Placed(id));
        assertThat(tester).payloads(String.class).containsExactly("{\"purchase_id\":\"" + id + "\"}");
        assertThat(billing.mailedInvoices).isEmpty();
    }

    @Test
    void excludesRolledBackEvent() {
        assertThatIllegalStateException().isThrownBy(() -> purchases.placePurchase("declined " + id));

        assertThat(tester).isEmpty();
        tester.deliverAll();
        assertThat(billing.mailedInvoices).isEmpty();
    }

    @Test
    void requiresNewTransactionCommitsIndependently() {
        TransactionTemplate requiresNew = new TransactionTemplate(transactions.getTransactionManager());
        requiresNew.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        requiresNew.executeWithoutResult(_ -> outbox.publish("audit", id, "committed"));
        requiresNew.executeWithoutResult(status -> {
            outbox.publish("audit", id, "rolled-back");
            status.setRollbackOnly();
        });

        assertThat(tester).payloads(String.class).containsExactly("committed");
    }

    @Test
    void recordsPlainConnectionEventAfterCommit() throws SQLException {
        try (Connection connection = dataSource.getConnection()) {
            connection.setAutoCommit(false);
            outbox.publish(connection, OutboxEvent.to("audit").payload("rolled-back"));
            connection.rollback();
            outbox.publish(connection, OutboxEvent.to("audit").payload("committed"));
            assertThat(tester).isEmpty();
            connection.commit();
        }

        assertThat(tester).payloads(String.class).containsExactly("committed");
    }

    @Test
    void deliversEachEventOnceIncludingListenerEvents() {
        purchases.placePurchase(id);
        purchases.placePurchase(id + "-2");

        tester.deliverAll();
        tester.deliverAll();

        assertThat(billing.mailedInvoices).containsExactly("invoice " + id, "invoice " + id + "-2");
        assertThat(entityManager.find(Purchase.class, id).billed).isTrue();
        assertThat(tester).onTopic("audit").withKey(id).hasSize(1);
    }

    @Test
    void includesEventsPublishedByEntityCallbacks() {
        purchases.placePurchase(id);
        transactions.executeWithoutResult(_ -> entityManager.find(Purchase.class, id).billed = true);

        assertThat(tester.published()).map(PublishedEvent::topic).containsExactly("purchases", "audit");
    }

    @Test
    void deliversDelayedEventsWhenDueUnlessCancelled() {
        Instant tomorrow = Instant.now().plus(Duration.ofDays(1));
        OutboxEvent invoice = OutboxEvent.to("invoices").key(id);
        List<UUID> ids = transactions.execute(_ -> List.of(
                outbox.publish(invoice.payload("second").deliverAt(tomorrow.plusSeconds(1))),
                outbox.publish(invoice.payload("first").deliverAt(tomorrow)),
                outbox.publish(invoice.payload("cancelled").deliverAt(tomorrow))));
        assertThat(transactions.<Boolean>execute(_ -> outbox.cancel(ids.getLast())))
                .isTrue();

        tester.deliverAll();
        assertThat(billing.mailedInvoices).isEmpty();
        tester.deliverAllDueBy(tomorrow.plusSeconds(2));
        assertThat(billing.mailedInvoices).containsExactly("first", "second");
    }

    @Test
    void listsDelayedAndImmediateEventsInPublishOrderWithoutExtraHeaders() {
        OutboxEvent event = OutboxEvent.to("audit");
        transactions.executeWithoutResult(_ -> {
            outbox.publish(event.payload("1"));
            outbox.publish(event.payload("2").deliverAt(Instant.now().plus(Duration.ofDays(1))));
            outbox.publish(OutboxEvent.to("invoices").payload("3"));
            outbox.publish(event.payload("4"));
        });

        assertThat(tester).payloads(String.class).containsExactly("1", "2", "3", "4");
        assertThat(tester.published())
                .flatMap(PublishedEvent::headers)
                .map(Header::name)
                .containsOnly(Header.ID);
    }

    @Test
    void repeatedIdIsDeliveredTwice() {
        OutboxEvent invoice = OutboxEvent.to("invoices").id(UUID.randomUUID()).payload("invoice");
        transactions.executeWithoutResult(_ -> List.of(invoice, invoice).forEach(outbox::publish));

        tester.deliverAll();

        assertThat(billing.mailedInvoices).containsExactly("invoice", "invoice");
    }

    @Test
    void listenerExceptionFailsTest() {
        billing.failing = true;
        purchases.placePurchase(id);

        assertThatThrownBy(tester::deliverAll)
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("billing:purchases")
                .hasRootCauseMessage("Billing failed");
    }

    @Test
    void inboxSkipsDuplicateId() {
        assertThat(transactions.<Boolean>execute(_ -> inbox.once("billing", id, () -> {})))
                .isTrue();
        assertThat(transactions.<Boolean>execute(_ -> inbox.once("billing", id, () -> {})))
                .isFalse();
    }

    @Test
    void publishRejectsOversizedEvent() {
        assertThatThrownBy(() -> transactions.execute(_ -> outbox.publish("audit", id, new byte[2 << 20])))
                .isInstanceOf(OutboxException.class)
                .hasMessageContaining("too large");
    }

    @Test
    void clearDiscardsEarlierEvents() {
        purchases.placePurchase(id);
        tester.clear();
        purchases.placePurchase(id + "-2");

        assertThat(tester.published()).map(PublishedEvent::key).containsExactly(id + "-2");
    }

    @Test
    void assertionFailureListsPublishedEvents() {
        purchases.placePurchase(id);

        assertThatThrownBy(() -> assertThat(tester).onTopic("purchase").hasSize(1))
                .hasMessageContainingAll("the events on purchase,", "purchases[key=" + id);
        assertThat(tester).withKey("other").isEmpty();
        assertThat(tester).withType("Other").isEmpty();
        assertThat(tester).withHeader("tenant", "other").isEmpty();
    }
}
