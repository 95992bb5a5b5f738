package io.outbox.test.shop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.test.context.transaction.TestTransaction;

class RollingBackOnServerTest extends OnServer {
    @Override
    boolean hasTransaction() {
        return true;
    }

    @Test
    void listenerWritesAndEventsRollBackWithTestTransaction() {
        purchases.placePurchase(id);
        tester.deliverAll();
        assertThat(entityManager.find(Purchase.class, id).billed).isTrue();

        TestTransaction.end();

        assertThat(entityManager.find(Purchase.class, id)).isNull();
        assertThat(tester).isEmpty();
    }

    @Test
    void eventDeliveredBeforeCommitIsNotRedelivered() {
        purchases.placePurchase(id);
        tester.deliverAll();

        TestTransaction.flagForCommit();
        TestTransaction.end();
        tester.deliverAll();

        assertThat(billing.mailedInvoices).hasSize(1);
        assertThat(tester).onTopic("purchases").hasSize(1);
    }
}
