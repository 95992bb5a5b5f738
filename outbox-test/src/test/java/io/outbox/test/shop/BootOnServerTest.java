package io.outbox.test.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.outbox.jdbc.Outbox;
import io.outbox.testservers.TestDatabases;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;

class BootOnServerTest extends OnServer {
    @Override
    boolean hasTransaction() {
        return false;
    }

    @Test
    void relayIsNotStarted(@Autowired Outbox testedOutbox) {
        assertThat(testedOutbox.isRelayRunning()).isFalse();
    }

    @Test
    void sqlFunctionEventsAreRecordedAndDelivered(@Autowired JdbcTemplate jdbc) {
        assumeTrue(TestDatabases.isPostgreSql());
        jdbc.execute("SELECT io_outbox.outbox_publish('invoices', '42', 'from SQL')");
        jdbc.execute("SELECT io_outbox.outbox_publish('audit', '42', 'for Kafka')");

        tester.deliverAll();

        assertThat(billing.mailedInvoices).containsExactly("from SQL");
        assertThat(tester).payloads(String.class).containsExactlyInAnyOrder("from SQL", "for Kafka");
    }
}
