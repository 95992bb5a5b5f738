package io.outbox.boot;

import static io.outbox.boot.ApplicationFixture.TIMEOUT;
import static io.outbox.boot.SeveralOutboxesTest.createDatabaseWithReceivedTable;
import static io.outbox.boot.SeveralOutboxesTest.createPool;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.outbox.Inbox;
import io.outbox.OutboxException;
import io.outbox.OutboxListener;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.OutboxObserver;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

class RoutingDataSourceTest {

    private static final ScopedValue<String> TENANT = ScopedValue.newInstance();

    private final ApplicationFixture app = new ApplicationFixture();
    private final ApplicationContextRunner runner = app.createJdbcRunner()
            .withBean(Listener.class)
            .withPropertyValues("spring.flyway.enabled=false", "topic=" + app.topic);

    @AutoClose
    private final HikariDataSource firstDataSource = createPool(createDatabaseWithReceivedTable());

    @AutoClose
    private final HikariDataSource secondDataSource = createPool(createDatabaseWithReceivedTable());

    @Test
    void eachTenantUsesOutboxInItsOwnDatabase() {
        runner.withBean(DataSource.class, this::createRoutingDataSource)
                .withUserConfiguration(Tenants.class)
                .run(context -> {
                    List<String> notifiedTenants = new CopyOnWriteArrayList<>();
                    for (String tenant : List.of("acme", "globex")) {
                        context.getBean(tenant, Outbox.class).observe(new OutboxObserver() {
                            @Override
                            public void onPublished(String subscription, int eventCount) {
                                notifiedTenants.add(tenant);
                            }
                        });
                        ScopedValue.where(TENANT, tenant)
                                .run(() -> ApplicationFixture.runInTransaction(
                                        context,
                                        outbox -> context.getBean(Inbox.class)
                                                .once(
                                                        "shop",
                                                        "the same id",
                                                        () -> outbox.publish(app.topic, "k", tenant))));
                    }

                    assertThat(notifiedTenants).containsExactly("acme", "acme", "globex", "globex");
                    await().atMost(TIMEOUT).untilAsserted(() -> {
                        assertThat(readReceivedPayloads(firstDataSource)).containsExactly("acme");
                        assertThat(readReceivedPayloads(secondDataSource)).containsExactly("globex");
                        assertThat(app.kafka.readAll(app.topic)).hasSize(2);
                    });
                });
    }

    @Test
    void transactionRollsBackForTenantWithoutOutbox() {
        runner.withBean(DataSource.class, () -> {
                    AbstractRoutingDataSource routing = createRoutingDataSource();
                    routing.setDefaultTargetDataSource(firstDataSource);
                    return routing;
                })
                .run(context -> {
                    assertThatThrownBy(() -> ScopedValue.where(TENANT, "globex")
                                    .run(() -> ApplicationFixture.runInTransaction(context, outbox -> {
                                        context.getBean(Listener.class).recordPayload("business");
                                        outbox.publish(app.topic, "k", "unroutable");
                                    })))
                            .isInstanceOf(OutboxException.class)
                            .hasMessageContaining("outbox");
                    assertThat(readReceivedPayloads(secondDataSource)).isEmpty();
                });
    }

    /** The replica has no outbox tables, so any outbox statement on it would fail. */
    @Test
    void outboxUsesPrimaryWhenReadsAreRoutedToReplica() {
        runner.withBean(DataSource.class, () -> {
                    LazyConnectionDataSourceProxy routing = new LazyConnectionDataSourceProxy(firstDataSource);
                    routing.setReadOnlyDataSource(secondDataSource);
                    return routing;
                })
                .run(context -> {
                    ApplicationFixture.runInTransaction(context, outbox -> outbox.publish(app.topic, "k", "written"));

                    assertThat(app.awaitPayloads(context)).containsExactly("written");
                    await().atMost(TIMEOUT)
                            .untilAsserted(() -> assertThat(readReceivedPayloads(firstDataSource))
                                    .containsExactly("written"));
                });
    }

    private AbstractRoutingDataSource createRoutingDataSource() {
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return TENANT.orElse("none");
            }
        };
        routing.setTargetDataSources(Map.of("acme", firstDataSource, "globex", secondDataSource));
        return routing;
    }

    private static List<String> readReceivedPayloads(DataSource dataSource) {
        return new JdbcTemplate(dataSource).queryForList("SELECT payload FROM received", String.class);
    }

    @Configuration(proxyBeanMethods = false)
    static class Tenants {
        @Bean
        @Primary
        Outbox acme(OutboxFactory factory, DataSource routing) {
            return createOutbox("acme", factory, routing);
        }

        @Bean
        Outbox globex(OutboxFactory factory, DataSource routing) {
            return createOutbox("globex", factory, routing);
        }

        private static Outbox createOutbox(String tenant, OutboxFactory factory, DataSource routing) {
            return factory.builder(routing)
                    .around(task -> () -> ScopedValue.where(TENANT, tenant).run(task))
                    .build();
        }
    }

    record Listener(JdbcTemplate jdbc) {
        @OutboxListener(topic = "${topic}", group = "audit")
        void recordPayload(String payload) {
            jdbc.update("INSERT INTO received VALUES (?)", payload);
        }
    }
}
