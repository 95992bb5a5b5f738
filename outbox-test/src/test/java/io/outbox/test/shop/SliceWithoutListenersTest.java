package io.outbox.test.shop;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.OutboxPublisher;
import io.outbox.test.AutoConfigureOutbox;
import io.outbox.test.OutboxTester;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.test.autoconfigure.JdbcTest;

@JdbcTest
@AutoConfigureOutbox
class SliceWithoutListenersTest {
    @Test
    void localTopicRequiresNoListener(@Autowired OutboxPublisher outbox, @Autowired OutboxTester tester) {
        outbox.publish("invoices", "42", "invoice");

        assertThat(tester).onTopic("invoices").hasSize(1);
    }
}
