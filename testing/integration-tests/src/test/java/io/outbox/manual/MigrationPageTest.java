package io.outbox.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.outbox.OutboxEvent;
import io.outbox.OutboxPublisher;
import io.outbox.PayloadSerializer;
import io.outbox.kafka.KafkaPayloadSerializer;
import io.outbox.manual.MarkdownPage.Block;
import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.support.serializer.JacksonJsonDeserializer;
import org.springframework.kafka.support.serializer.JacksonJsonSerializer;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Runs the SQL and the Java of docs/migrating.md. */
class MigrationPageTest {

    private static final MarkdownPage PAGE = MarkdownPage.read(MarkdownPage.ROOT.resolve("docs/migrating.md"));
    private static final List<String> SQL_BLOCKS =
            PAGE.findBlocks("sql").map(Block::code).toList();
    private static final KafkaCluster kafka = KafkaCluster.shared();
    private static final Database database = TestDatabases.newDatabase();
    private static ConfigurableApplicationContext context;

    private final String topic = "migrated-" + UUID.randomUUID();
    private final List<String> expectedEvents = new ArrayList<>();

    @BeforeAll
    static void startApplication() {
        context = new SpringApplicationBuilder(MigratingApplication.class)
                .properties(
                        "spring.main.web-application-type=none",
                        "spring.datasource.url=" + database.url(),
                        "spring.datasource.username=" + database.user(),
                        "spring.datasource.password=" + database.password(),
                        "spring.kafka.bootstrap-servers=" + kafka.bootstrapServers(),
                        "spring.kafka.producer.value-serializer=" + JacksonJsonSerializer.class.getName())
                .run();
    }

    @AfterAll
    static void stopApplication() {
        context.close();
    }

    @BeforeEach
    void createTopicAndLegacyTable() {
        kafka.createTopic(topic, 4);
        database.execute("DROP TABLE IF EXISTS legacy_outbox");
        database.execute(SQL_BLOCKS.getFirst());
    }

    @Test
    void sqlScriptKeepsIdsAndOrderAcrossOldAndNewWriters() {
        assumeTrue(TestDatabases.isPostgreSql());
        insertBacklog();

        database.execute(SQL_BLOCKS.getLast());
        publishEvent("new writer");
        expectedEvents.add(insertLegacyRow(100, false));
        publishEvent("new writer again");

        assertExpectedEventsDelivered();
    }

    @Test
    void javaMethodKeepsIdsAndOrder() {
        insertBacklog();
        MigratingApplication application = context.getBean(MigratingApplication.class);

        assertThat(application.moveBatch(context.getBean(JdbcClient.class), getPublisher()))
                .isEqualTo(20);
        assertThat(application.moveBatch(context.getBean(JdbcClient.class), getPublisher()))
                .isZero();
        publishEvent("new writer");

        assertExpectedEventsDelivered();
    }

    @Test
    @SuppressWarnings("unchecked")
    void jsonDeserializerReadsOutboxRecordsLikeKafkaTemplateRecords() {
        OrderPlaced order = new OrderPlaced("42", 700);
        context.getBean(KafkaTemplate.class).send(topic, "42", order).join();
        context.getBean(TransactionTemplate.class)
                .executeWithoutResult(_ -> getPublisher().publish(topic, "42", order));

        var records = awaitRecords(2);
        try (var deserializer = new JacksonJsonDeserializer<>()) {
            deserializer.configure(Map.of(JacksonJsonDeserializer.TRUSTED_PACKAGES, "io.outbox.manual"), false);
            assertThat(records).allSatisfy(record -> {
                assertThat(record.partition()).isEqualTo(records.getFirst().partition());
                assertThat(record.value()).isEqualTo(records.getFirst().value());
                assertThat(deserializer.deserialize(topic, record.headers(), record.value()))
                        .isEqualTo(order);
            });
        }
    }

    @Test
    void javaExamplesEqualTheTestedCode() throws IOException {
        String source = Files.readString(Path.of("src/test/java/io/outbox/manual/MigrationPageTest.java"));

        assertThat(PAGE.findBlocks("java"))
                .hasSize(2)
                .allSatisfy(block -> assertThat(source).containsIgnoringWhitespaces(block.code()));
    }

    /** Inserts in reverse, so that the physical order of the rows is not their sequence. */
    private void insertBacklog() {
        for (int sequenceNumber = 20; sequenceNumber > 0; sequenceNumber--) {
            expectedEvents.addFirst(insertLegacyRow(sequenceNumber, false));
        }
        insertLegacyRow(0, true);
    }

    private String insertLegacyRow(int sequenceNumber, boolean sent) {
        String id = UUID.randomUUID().toString();
        context.getBean(JdbcClient.class)
                .sql("INSERT INTO legacy_outbox VALUES (?, ?, ?, 'key', ?, ?)")
                .params(sequenceNumber, id, topic, "row " + sequenceNumber, sent)
                .update();
        return id + " row " + sequenceNumber;
    }

    private void publishEvent(String payload) {
        UUID id = context.getBean(TransactionTemplate.class)
                .execute(_ -> getPublisher().publish(topic, "key", payload));
        expectedEvents.add(id + " " + payload);
    }

    private void assertExpectedEventsDelivered() {
        assertThat(awaitRecords(expectedEvents.size()))
                .map(record -> new String(record.headers().lastHeader("id").value(), UTF_8) + " "
                        + new String(record.value(), UTF_8))
                .isEqualTo(expectedEvents);
    }

    private List<ConsumerRecord<byte[], byte[]>> awaitRecords(int count) {
        return await().atMost(Duration.ofMinutes(1))
                .until(() -> kafka.readAll(topic), records -> records.size() >= count);
    }

    private static OutboxPublisher getPublisher() {
        return context.getBean(OutboxPublisher.class);
    }

    record OrderPlaced(String orderId, long cents) {}

    @EnableAutoConfiguration
    static class MigratingApplication {
        record LegacyEvent(long sequenceNumber, String id, String topic, String eventKey, String payload) {}

        /** Moves the oldest unsent events, and returns their number. Call it until it returns 0. */
        @Transactional
        public int moveBatch(JdbcClient jdbc, OutboxPublisher outbox) {
            String query = "SELECT * FROM legacy_outbox WHERE NOT sent ORDER BY sequence_number LIMIT 1000 FOR UPDATE";
            List<LegacyEvent> rows = jdbc.sql(query).query(LegacyEvent.class).list();
            for (LegacyEvent row : rows) {
                UUID id = UUID.fromString(row.id());
                outbox.publish(
                        OutboxEvent.to(row.topic()).id(id).key(row.eventKey()).payload(row.payload()));
                jdbc.sql("UPDATE legacy_outbox SET sent = true WHERE sequence_number = ?")
                        .param(row.sequenceNumber())
                        .update();
            }
            return rows.size();
        }

        @Bean
        PayloadSerializer payloadSerializer() {
            return KafkaPayloadSerializer.of(new JacksonJsonSerializer<>());
        }
    }
}
