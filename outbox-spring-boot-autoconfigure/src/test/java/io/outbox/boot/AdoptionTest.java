package io.outbox.boot;

import static io.outbox.boot.ApplicationFixture.runInTransaction;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.outbox.OutboxListener;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.settings.ListenerSettings;
import io.outbox.jdbc.settings.RelaySettings;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.kafka.autoconfigure.DefaultKafkaProducerFactoryCustomizer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Adding the starter to an existing application. */
class AdoptionTest {

    private final ApplicationFixture app = new ApplicationFixture();

    @Test
    void disabledOutboxCreatesNoBeanSchemaOrThread() {
        app.createJdbcRunner()
                .withBean("listener", OrderListener.class)
                .withPropertyValues("outbox.enabled=false", "outbox.capture.tables=public.account")
                .run(context -> {
                    assertThat(context.getBeanDefinitionNames()).noneMatch(name -> name.startsWith("outbox"));
                    assertThat(context.getBean(JdbcTemplate.class)
                                    .queryForList(
                                            "SELECT table_name FROM information_schema.tables WHERE table_schema IN ('io_outbox', 'public', ?)",
                                            String.class,
                                            app.database.name()))
                            .contains("account")
                            .noneMatch(name -> name.toLowerCase(Locale.ROOT).startsWith("outbox"));
                    assertThat(Thread.getAllStackTraces().keySet())
                            .noneMatch(thread -> thread.getName().startsWith("outbox-"));
                });
    }

    @Test
    void backsOffWithoutDataSource() {
        app.createRunner()
                .withBean(OrderListener.class)
                .withPropertyValues(
                        "outbox.capture.tables=public.account",
                        "spring.flyway.enabled=false",
                        "spring.autoconfigure.exclude=org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration")
                .run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(Outbox.class));
    }

    @Test
    void startsOnEmbeddedH2WithGeneratedJpaSchemaAndDeliversToListener() {
        try (var context = new SpringApplicationBuilder(
                        ApplicationFixture.AutoConfiguredApplication.class, OrderListener.class)
                .properties(
                        "outbox.local-topics=*",
                        "spring.kafka.bootstrap-servers=" + app.kafka.bootstrapServers(),
                        "spring.autoconfigure.exclude=" + ApplicationFixture.JOOQ_AUTO_CONFIGURATION)
                .run()) {
            runInTransaction(context, outbox -> {
                context.getBean(JdbcTemplate.class).update("INSERT INTO account (id, balance) VALUES (1, 0)");
                outbox.publish("orders", "k", "event");
            });

            await().atMost(ApplicationFixture.TIMEOUT)
                    .untilAsserted(() -> assertThat(context.getBean(OrderListener.class).payloads)
                            .containsExactly("event"));
        }
    }

    @Test
    void flywayDependencyDoesNotActivateBootMigrations() {
        app.database.execute("CREATE TABLE existing (id int)");
        for (String setting : List.of("outbox.enabled=true", "outbox.enabled=false")) {
            try (var context = startApplication(setting)) {
                assertThat(context.getBeanNamesForType(Flyway.class)).isEmpty();
            }
        }
        try (var context = startApplication("spring.flyway.baseline-on-migrate=true")) {
            assertThat(context.getBean(Flyway.class).info().current()).isNotNull();
        }
    }

    @Test
    void startupLogsDestinationAndListeners() {
        Logger logger = (Logger) LoggerFactory.getLogger(Outbox.class);
        ListAppender<ILoggingEvent> appender = new ListAppender<>();
        appender.start();
        logger.addAppender(appender);
        logger.setLevel(Level.INFO);
        try {
            app.createJdbcRunner()
                    .withBean(OrderListener.class)
                    .run(_ -> assertThat(appender.list)
                            .map(ILoggingEvent::getFormattedMessage)
                            .containsExactly(
                                    "Outbox \"default\" started: destination=KafkaSink, listeners=[billing:orders]"));
        } finally {
            logger.setLevel(null);
            logger.detachAppender(appender);
        }
    }

    @Test
    void producerFactoryCustomizerIsInherited() {
        app.createJdbcRunner()
                .withPropertyValues("spring.kafka.bootstrap-servers=overridden")
                .withBean(
                        DefaultKafkaProducerFactoryCustomizer.class,
                        () -> factory ->
                                factory.updateConfigs(Map.of("bootstrap.servers", app.kafka.bootstrapServers())))
                .run(context -> {
                    runInTransaction(context, outbox -> outbox.publish(app.topic, "k", "event"));

                    assertThat(app.awaitPayloads(context)).containsExactly("event");
                });
    }

    @Test
    void publishUnderKafkaTransactionManagerNamesThatManager() {
        app.createJdbcRunner()
                .withPropertyValues("spring.kafka.producer.transaction-id-prefix=" + app.topic)
                .run(context -> assertThatThrownBy(
                                () -> new TransactionTemplate(context.getBean(KafkaTransactionManager.class))
                                        .executeWithoutResult(_ -> context.getBean(Outbox.class)
                                                .publisher()
                                                .publish(app.topic, "k", "event")))
                        .hasMessageContainingAll(
                                "KafkaTransactionManager", "transaction-id-prefix", "JdbcTransactionManager"));
    }

    @ParameterizedTest
    @CsvSource({"2, 1, 1", "4, 1, 1", "7, 2, 2", "8, 3, 3", "10, 3, 4", "100, 3, 4"})
    void workersAndPollerUseAtMostHalfOfPool(int poolSize, int relayWorkers, int listenerWorkers) {
        assertThat(RelaySettings.DEFAULTS.sharing(poolSize).workers()).isEqualTo(relayWorkers);
        assertThat(ListenerSettings.DEFAULTS.sharing(poolSize).workers()).isEqualTo(listenerWorkers);
    }

    /** Unlike the context runner, this applies the initializers of spring.factories. */
    private ConfigurableApplicationContext startApplication(String setting) {
        return new SpringApplicationBuilder(ApplicationFixture.AutoConfiguredApplication.class)
                .properties(
                        setting,
                        "spring.datasource.url=" + app.database.url(),
                        "spring.datasource.username=" + app.database.user(),
                        "spring.datasource.password=" + app.database.password(),
                        "spring.kafka.bootstrap-servers=" + app.kafka.bootstrapServers(),
                        "spring.autoconfigure.exclude=" + ApplicationFixture.JPA_AUTO_CONFIGURATIONS + ","
                                + ApplicationFixture.JOOQ_AUTO_CONFIGURATION)
                .run();
    }

    static class OrderListener {
        final List<String> payloads = new CopyOnWriteArrayList<>();

        @OutboxListener(topic = "orders", group = "billing")
        void onOrder(String payload) {
            payloads.add(payload);
        }
    }
}
