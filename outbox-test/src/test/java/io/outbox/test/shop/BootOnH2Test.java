package io.outbox.test.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.OutboxAdmin;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest
class BootOnH2Test extends TesterContract {
    @Override
    boolean hasTransaction() {
        return false;
    }

    @Test
    void adminReportsNoDeadEvents(@Autowired OutboxAdmin admin) {
        assertThat(admin.dead(OutboxAdmin.BROKER, null, 10).events()).isEmpty();
        assertThat(admin.retryDead("billing:purchases")).isZero();
    }

    @Test
    void publishRequiresTransaction() {
        assertThatThrownBy(() -> outbox.publish("audit", id, "")).hasMessageContaining("there is no transaction");
    }

    @Test
    void failedDeliveryRollsBackAndCanBeRetried() {
        billing.failing = true;
        purchases.placePurchase(id);
        assertThatThrownBy(tester::deliverAll).isInstanceOf(AssertionError.class);
        assertThat(tester).onTopic("invoices").isEmpty();
        assertThat(entityManager.find(Purchase.class, id).billed).isFalse();

        billing.failing = false;
        tester.deliverAll();
        assertThat(billing.mailedInvoices).containsExactly("invoice " + id);
    }
}
