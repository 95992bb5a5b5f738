package io.outbox.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.outbox.OutboxListener;
import io.outbox.test.AutoConfigureOutbox;
import io.outbox.test.OutboxTester;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TesterWithCaptureTest {
    private static final String CAPTURE = "outbox.capture.tables=*.ticket";

    @Test
    void capturedChangeIsRecordedAndDeliveredSynchronously() {
        assumeTrue(TestDatabases.isPostgreSql(), "The topic has the name of PostgreSQL's default schema");
        Database database = TestDatabases.newDatabase();
        database.execute("CREATE TABLE ticket (id int PRIMARY KEY, title varchar(50))");
        try (var context = TestApplication.start(
                TicketListener.class,
                TestApplication.getDataSourceSettings(database),
                CAPTURE,
                "outbox.capture.topic-prefix=desk")) {
            OutboxTester tester = context.getBean(OutboxTester.class);
            database.execute("INSERT INTO ticket VALUES (1, 'printer')");

            assertThat(tester).payloads(String.class).singleElement().asString().contains("printer");
            tester.deliverAll();
            assertThat(context.getBean(TicketListener.class).receivedPayloads)
                    .singleElement()
                    .asString()
                    .contains("printer");
        }
    }

    @Test
    void captureIsDisabledOnH2() {
        try (var context = TestApplication.start(
                TicketListener.class, List.of("spring.datasource.url=jdbc:h2:mem:desk"), CAPTURE)) {
            assertThat(context.getBean(OutboxTester.class)).isEmpty();
        }
    }

    @AutoConfigureOutbox
    static class TicketListener {
        final List<String> receivedPayloads = new ArrayList<>();

        @OutboxListener(topic = "desk.public.ticket", group = "desk")
        void on(String change) {
            receivedPayloads.add(change);
        }
    }
}
