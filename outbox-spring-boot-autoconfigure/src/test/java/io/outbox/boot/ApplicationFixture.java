package io.outbox.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.outbox.Backlog;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxPublisher;
import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** An application with every auto-configuration, a database and a topic of its own. */
final class ApplicationFixture {

    static final Duration TIMEOUT = Duration.ofSeconds(60);

    static final String JPA_AUTO_CONFIGURATIONS =
            "org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration,"
                    + "org.springframework.boot.data.jpa.autoconfigure.DataJpaRepositoriesAutoConfiguration";
    static final String JOOQ_AUTO_CONFIGURATION = "org.springframework.boot.jooq.autoconfigure.JooqAutoConfiguration";

    final Database database;
    final KafkaCluster kafka;
    final String topic = "topic-" + UUID.randomUUID();

    ApplicationFixture() {
        this(TestDatabases.newDatabase(), KafkaCluster.shared());
    }

    ApplicationFixture(Database database, KafkaCluster kafka) {
        this.database = database;
        this.kafka = kafka;
        kafka.createTopic(topic, 3);
    }

    ApplicationContextRunner createRunner() {
        return new ApplicationContextRunner()
                .withUserConfiguration(AutoConfiguredApplication.class)
                .withPropertyValues(
                        "spring.datasource.url=" + database.url(),
                        "spring.datasource.username=" + database.user(),
                        "spring.datasource.password=" + database.password(),
                        "spring.flyway.locations=classpath:shop/migrations",
                        "spring.kafka.bootstrap-servers=" + kafka.bootstrapServers());
    }

    /** Excludes JPA and jOOQ, which are slow to start. */
    ApplicationContextRunner createJdbcRunner() {
        return createRunner()
                .withPropertyValues(
                        "spring.autoconfigure.exclude=" + JPA_AUTO_CONFIGURATIONS + "," + JOOQ_AUTO_CONFIGURATION);
    }

    static void runInTransaction(ApplicationContext context, Consumer<OutboxPublisher> callback) {
        new TransactionTemplate(context.getBean(PlatformTransactionManager.class))
                .executeWithoutResult(status -> callback.accept(context.getBean(OutboxPublisher.class)));
    }

    static Backlog getBrokerBacklog(ApplicationContext context) {
        return context.getBean(OutboxAdmin.class).backlog().getFirst();
    }

    /** Waits until the queue is empty, and returns the records of the topic. */
    List<ConsumerRecord<byte[], byte[]>> awaitRecords(ApplicationContext context) {
        await().atMost(TIMEOUT)
                .untilAsserted(() -> assertThat(getBrokerBacklog(context))
                        .extracting(Backlog::queued, Backlog::held)
                        .containsOnly(0L));
        return kafka.readAll(topic);
    }

    List<String> awaitPayloads(ApplicationContext context) {
        return awaitRecords(context).stream()
                .map(record -> new String(record.value(), UTF_8))
                .toList();
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class AutoConfiguredApplication {}
}
