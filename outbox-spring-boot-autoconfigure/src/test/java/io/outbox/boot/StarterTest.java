package io.outbox.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.outbox.OutboxAdmin;
import io.outbox.OutboxEvent;
import io.outbox.OutboxPublisher;
import io.outbox.PayloadSerializer;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.settings.PublishSettings;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.kafka.KafkaPayloadSerializer;
import io.outbox.kafka.KafkaSink;
import io.outbox.rabbitmq.RabbitMqSink;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.LongSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

class StarterTest {

    private final ApplicationFixture app = new ApplicationFixture();

    @Test
    void usesApplicationMapperAndOverridesUnsafeProducerProperties() {
        app.createJdbcRunner()
                .withPropertyValues(
                        "spring.jackson.property-naming-strategy=SNAKE_CASE",
                        "spring.kafka.producer.acks=0",
                        "spring.kafka.producer.retries=0")
                .run(context -> {
                    AtomicReference<UUID> id = new AtomicReference<>();
                    ApplicationFixture.runInTransaction(
                            context,
                            outbox -> id.set(outbox.publish(OutboxEvent.to(app.topic)
                                    .key("42")
                                    .type("OrderPlaced")
                                    .header("tenant", "acme")
                                    .payload(new Placed(7)))));

                    ConsumerRecord<byte[], byte[]> record =
                            app.awaitRecords(context).getFirst();
                    assertThat(record.key()).asString(UTF_8).isEqualTo("42");
                    assertThat(record.value()).asString(UTF_8).isEqualTo("{\"order_id\":7}");
                    assertThat(record.headers())
                            .map(header -> header.key() + "=" + new String(header.value(), UTF_8))
                            .containsExactly("id=" + id.get(), "type=OrderPlaced", "tenant=acme");
                });
    }

    @Test
    void supportsLazyInitializationConnectionDetailsAndCustomTransactionManager() {
        app.createJdbcRunner()
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                .withPropertyValues(
                        "spring.kafka.bootstrap-servers=overridden",
                        "spring.datasource.hikari.auto-commit=false",
                        "spring.datasource.hikari.maximum-pool-size=3")
                .withBean(KafkaConnectionDetails.class, () -> () -> List.of(app.kafka.bootstrapServers()))
                .withUserConfiguration(CustomTransactionManager.class)
                .run(context -> {
                    assertThat(context.getBean(Outbox.class).isRelayRunning()).isTrue();
                    assertThat(context.getBean(OutboxFactory.class).builder(context.getBean(DataSource.class)))
                            .extracting("relay.workers", "listeners.workers")
                            .containsExactly(1, 1);
                    ApplicationFixture.runInTransaction(context, outbox -> outbox.publish(app.topic, "k", "event"));

                    assertThat(app.awaitPayloads(context)).containsExactly("event");
                });
    }

    @Test
    void kafkaSerializerWritesPayloadAndHeaders() {
        PayloadSerializer serializer = KafkaPayloadSerializer.of(
                new LongSerializer() {
                    @Override
                    public byte[] serialize(String topic, Headers headers, Long data) {
                        headers.add("schema", headers.lastHeader("tenant").value());
                        return serialize(topic, data);
                    }
                },
                new LongDeserializer());
        app.createJdbcRunner()
                .withBean(PayloadSerializer.class, () -> serializer)
                .run(context -> {
                    ApplicationFixture.runInTransaction(
                            context,
                            outbox -> outbox.publish(OutboxEvent.to(app.topic)
                                    .header("tenant", "acme")
                                    .payload(7L)));

                    ConsumerRecord<byte[], byte[]> record =
                            app.awaitRecords(context).getFirst();
                    assertThat(serializer.deserialize(app.topic, List.of(), record.value(), Long.class))
                            .isEqualTo(7L);
                    assertThat(record.headers().lastHeader("schema").value())
                            .asString(UTF_8)
                            .isEqualTo("acme");
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"outbox.retention=forever", "outbox.schema.name=public"})
    void applicationMigrationsAreUnaffectedOnEveryStartup(String setting) {
        for (int start = 0; start < 2; start++) {
            app.createJdbcRunner()
                    .withPropertyValues(setting)
                    .withUserConfiguration(EarlyPublisherDependency.class)
                    .run(context -> assertThat(context.getBean(JdbcTemplate.class)
                                    .queryForList("SELECT script FROM flyway_schema_history", String.class))
                            .containsExactly("V1__account.sql"));
        }
    }

    @Test
    void applicationFlywayCanRunOutboxScripts() {
        app.createJdbcRunner()
                .withPropertyValues(
                        "outbox.schema.migrate=false", "spring.flyway.locations=classpath:io/outbox/jdbc/postgresql")
                .withUserConfiguration(EarlyPublisherDependency.class)
                .run(context -> assertThat(
                                ApplicationFixture.getBrokerBacklog(context).queued())
                        .isZero());
    }

    @Test
    void rejectsSchemaOwnedByAnotherApplication() {
        app.createJdbcRunner()
                .withPropertyValues("spring.application.name=shop")
                .run(context -> assertThat(context).hasNotFailed());
        app.createJdbcRunner()
                .withPropertyValues("spring.application.name=billing")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("outbox.name=shop"));
        app.createJdbcRunner()
                .withPropertyValues("spring.application.name=billing", "outbox.name=shop")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void beansBackOffForUserDefinedBeans() {
        OutboxSink sink = (records, timeout) -> List.of();
        Outbox outbox = Outbox.builder(app.database.dataSource()).build();
        app.createJdbcRunner()
                .withBean("mySink", OutboxSink.class, () -> sink)
                .withBean("myOutbox", Outbox.class, () -> outbox)
                .withBean("myPublisher", OutboxPublisher.class, outbox::publisher)
                .withBean("myAdmin", OutboxAdmin.class, outbox::admin)
                .withBean("myLifecycle", OutboxLifecycle.class, () -> new OutboxLifecycle(List.of()))
                .run(context -> assertThat(List.of(
                                OutboxSink.class,
                                Outbox.class,
                                OutboxPublisher.class,
                                OutboxAdmin.class,
                                OutboxLifecycle.class))
                        .allSatisfy(type -> assertThat(context.getBeanNamesForType(type))
                                .singleElement()
                                .asString()
                                .startsWith("my")));
    }

    @Test
    void startsWithoutASinkOnTheClassPath() {
        app.createJdbcRunner()
                .withClassLoader(new FilteredClassLoader(KafkaSink.class, RabbitMqSink.class))
                .run(context ->
                        assertThat(context).hasSingleBean(OutboxPublisher.class).doesNotHaveBean(OutboxSink.class));
    }

    @ParameterizedTest
    @CsvSource({
        "outbox.relay.workers=0, outbox.relay.workers is 0",
        "outbox.relay.batch-size=-5, outbox.relay.batch-size is -5",
        "outbox.relay.poll-interval=0s, outbox.relay.poll-interval is 0s",
        "outbox.relay.takeover-time=30, outbox.relay.takeover-time is 0.03s",
        "outbox.relay.wrokers=2, outbox.relay.wrokers",
        "outbox.retry.max-attempts=0, outbox.retry.max-attempts",
        "outbox.retry.initial-delay=1h, outbox.retry.max-delay",
        "outbox.retention=7, with a unit",
        "outbox.retention=always, outbox.retention",
        "outbox.retention=-1d, outbox.retention",
        "outbox.schema.name=a;b, outbox.schema.name",
        "outbox.name=, outbox.name is blank",
        "outbox.kafka.acks=1, outbox.kafka.acks cannot be 1"
    })
    void invalidPropertyFailsStartupWithItsName(String setting, String message) {
        app.createJdbcRunner()
                .withPropertyValues(setting, "spring.flyway.enabled=false")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining(message));
    }

    @Test
    void propertyDefaultsEqualBuilderDefaults() {
        app.createJdbcRunner().run(context -> {
            OutboxProperties properties = context.getBean(OutboxProperties.class);
            assertThat(properties.relay().toSettings()).isEqualTo(RelaySettings.DEFAULTS);
            assertThat(properties.retry().toSettings()).isEqualTo(RetrySettings.DEFAULTS);
            assertThat(properties.schema().toSettings()).isEqualTo(SchemaSettings.DEFAULTS);
            assertThat(properties.publish().toSettings()).isEqualTo(PublishSettings.DEFAULTS);
            assertThat(properties.toRetention())
                    .as("not set, so the stored value applies")
                    .isNull();
        });
    }

    record Placed(int orderId) {}

    @Configuration(proxyBeanMethods = false)
    static class CustomTransactionManager {
        @Bean
        PlatformTransactionManager transactionManager(DataSource dataSource) {
            return new JdbcTransactionManager(dataSource);
        }
    }

    /** Makes Spring create the outbox before the application's Flyway bean, unless a dependency orders them. */
    @Configuration(proxyBeanMethods = false)
    static class EarlyPublisherDependency {
        @Bean
        String publishingBean(OutboxPublisher publisher) {
            return publisher.toString();
        }
    }

    @Test
    void cloudEventsApplyToCustomSink() {
        var received = new CopyOnWriteArrayList<OutboxRecord>();
        OutboxSink sink = (records, _) -> {
            received.addAll(records);
            return Collections.nCopies(records.size(), Outcome.DELIVERED);
        };
        app.createJdbcRunner()
                .withBean(OutboxSink.class, () -> sink)
                .withPropertyValues("outbox.cloud-events.topics=orders")
                .run(context -> {
                    ApplicationFixture.runInTransaction(context, outbox -> outbox.publish("orders", "1", "{}"));

                    await().atMost(ApplicationFixture.TIMEOUT).until(() -> !received.isEmpty());
                    assertThat(received.getFirst().headers())
                            .map(header -> header.name())
                            .contains("ce_id", "ce_source", "ce_type");
                });
    }

    @Test
    void configuredTopicsUseCloudEvents() {
        app.createJdbcRunner()
                .withPropertyValues("outbox.cloud-events.topics[0]=topic-*", "spring.application.name=My Shop")
                .run(context -> {
                    ApplicationFixture.runInTransaction(context, outbox -> outbox.publish(app.topic, "1", "{}"));

                    var headers = app.awaitRecords(context).getFirst().headers();
                    assertThat(headers.lastHeader("ce_source").value())
                            .asString()
                            .isEqualTo("/My%20Shop");
                    assertThat(headers.lastHeader("content-type").value())
                            .asString()
                            .isEqualTo("application/json");
                    assertThat(headers.lastHeader("ce_id").value())
                            .isEqualTo(headers.lastHeader("id").value());
                });
    }
}
