package io.outbox.boot;

import static io.outbox.boot.ApplicationFixture.TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.outbox.Backlog;
import io.outbox.OutboxException;
import io.outbox.OutboxListener;
import io.outbox.OutboxPublisher;
import io.outbox.jdbc.Outbox;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class SeveralOutboxesTest {

    private final ApplicationFixture app = new ApplicationFixture();
    private final ApplicationContextRunner runner = app.createJdbcRunner()
            .withUserConfiguration(TwoDatabases.class)
            .withPropertyValues("spring.application.name=shop", "spring.flyway.enabled=false", "topic=" + app.topic);

    @Test
    void eachOutboxHasOwnTransactionsAndListeners() {
        runner.withBean(Listeners.class).run(context -> {
            assertThat(context).doesNotHaveBean(OutboxPublisher.class);
            publish(context, "shopManager", "shopOutbox", "ordered");
            publish(context, "billingManager", "billingOutbox", "billed");
            assertThatThrownBy(() -> publish(context, "shopManager", "billingOutbox", "mismatched"))
                    .isInstanceOf(OutboxException.class)
                    .hasMessageContaining("another DataSource");

            await().atMost(TIMEOUT)
                    .until(() -> context.getBeanProvider(Outbox.class).stream()
                            .flatMap(outbox -> outbox.admin().backlog().stream())
                            .allMatch(backlog -> backlog.queued() == 0));
            assertThat(readReceivedPayloads(context, "shopData")).containsExactly("ordered");
            assertThat(readReceivedPayloads(context, "billingData")).containsExactly("billed");
            assertThat(app.kafka.readAll(app.topic))
                    .map(record -> new String(record.value(), UTF_8))
                    .containsExactlyInAnyOrder("ordered", "billed");
        });
    }

    @Test
    void primaryOutboxProvidesPublisherAndGetsUnqualifiedListeners() {
        runner.withPropertyValues("outbox.name=other")
                .withUserConfiguration(Archive.class)
                .withBean(Unnamed.class)
                .run(context -> {
                    Outbox archive = context.getBean("archiveOutbox", Outbox.class);
                    assertThat(context.getBean(OutboxPublisher.class)).isSameAs(archive.publisher());
                    assertThat(archive.admin().backlog())
                            .map(Backlog::subscription)
                            .containsExactly("broker", "g:t");
                });
    }

    @Test
    void unknownOutboxAttributeFailsStartup() {
        runner.withBean(Misspelt.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("Misspelt.on", "\"biling\"", "shop", "billing"));
    }

    static HikariDataSource createPool(Database database) {
        return DataSourceBuilder.create()
                .type(HikariDataSource.class)
                .url(database.url())
                .username(database.user())
                .password(database.password())
                .build();
    }

    static Database createDatabaseWithReceivedTable() {
        Database database = TestDatabases.newDatabase();
        database.execute("CREATE TABLE received (payload varchar(100))");
        return database;
    }

    private void publish(ApplicationContext context, String manager, String outbox, String payload) {
        new TransactionTemplate(context.getBean(manager, PlatformTransactionManager.class))
                .executeWithoutResult(
                        _ -> context.getBean(outbox, Outbox.class).publisher().publish(app.topic, "key", payload));
    }

    private static List<String> readReceivedPayloads(ApplicationContext context, String dataSource) {
        return new JdbcTemplate(context.getBean(dataSource, DataSource.class))
                .queryForList("SELECT payload FROM received", String.class);
    }

    @Configuration(proxyBeanMethods = false)
    static class TwoDatabases {
        @Bean
        HikariDataSource shopData() {
            return createPool(createDatabaseWithReceivedTable());
        }

        @Bean
        HikariDataSource billingData() {
            return createPool(createDatabaseWithReceivedTable());
        }

        @Bean
        JdbcTransactionManager shopManager(@Qualifier("shopData") DataSource data) {
            return new JdbcTransactionManager(data);
        }

        @Bean
        JdbcTransactionManager billingManager(@Qualifier("billingData") DataSource data) {
            return new JdbcTransactionManager(data);
        }

        @Bean
        Outbox shopOutbox(OutboxFactory factory, @Qualifier("shopData") DataSource data) {
            return factory.builder("shop", data).build();
        }

        @Bean
        Outbox billingOutbox(OutboxFactory factory, @Qualifier("billingData") DataSource data) {
            return factory.builder("billing", data).build();
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class Archive {
        @Bean
        HikariDataSource archiveData() {
            return createPool(TestDatabases.newDatabase());
        }

        @Bean
        @Primary
        Outbox archiveOutbox(OutboxFactory factory, @Qualifier("archiveData") DataSource data) {
            return factory.builder("archive", data).build();
        }
    }

    record Listeners(
            @Qualifier("shopData") DataSource shop,
            @Qualifier("billingData") DataSource billing) {
        @OutboxListener(topic = "${topic}", group = "audit")
        void onShopEvent(String payload) {
            recordPayload(shop, payload);
        }

        @OutboxListener(outbox = "billing", topic = "${topic}", group = "audit")
        void onBillingEvent(String payload) {
            recordPayload(billing, payload);
        }

        private static void recordPayload(DataSource data, String payload) {
            assertThat(TransactionSynchronizationManager.hasResource(data)).isTrue();
            new JdbcTemplate(data).update("INSERT INTO received VALUES (?)", payload);
        }
    }

    static class Unnamed {
        @OutboxListener(topic = "t", group = "g")
        void on(String payload) {}
    }

    static class Misspelt {
        @OutboxListener(outbox = "biling", topic = "t", group = "g")
        void on(String payload) {}
    }
}
