package io.outbox.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.MeterRegistry;
import io.outbox.OutboxListener;
import io.outbox.OutboxPublisher;
import io.outbox.boot.OutboxFactory;
import io.outbox.boot.OutboxRegistry;
import io.outbox.boot.monitoring.OutboxHealthIndicator;
import io.outbox.jdbc.Outbox;
import io.outbox.testservers.TestDatabases;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.support.TransactionTemplate;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RuntimeTenantsTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final ScopedValue<String> TENANT = ScopedValue.newInstance();
    private static final Map<String, DataSource> TENANT_DATABASES = new ConcurrentHashMap<>();

    @AutoClose
    private final ConfigurableApplicationContext context =
            TestApplication.start(TenantApplication.class, List.of("outbox.local-topics=*"));

    private final OutboxRegistry registry = context.getBean(OutboxRegistry.class);

    @Test
    void addedTenantGetsListenersMetricsAndHealthUntilRemoved() {
        DataSource database = TestDatabases.newDatabase().dataSource();
        JdbcTemplate jdbc = new JdbcTemplate(database);
        jdbc.execute("CREATE TABLE audit (payload varchar(20))");
        TENANT_DATABASES.put("acme", database);
        MeterRegistry meters = context.getBean(MeterRegistry.class);
        OutboxHealthIndicator health = context.getBean(OutboxHealthIndicator.class);

        Outbox outbox = addTenant("acme");
        publishAs("acme", "first");

        await().atMost(TIMEOUT).untilAsserted(() -> {
            assertThat(jdbc.queryForList("SELECT payload FROM audit", String.class))
                    .containsExactly("first");
            assertThat(meters.find("outbox.backlog")
                            .tags("outbox", "acme", "subscription", "audit:orders")
                            .gauges())
                    .hasSize(1);
        });
        assertThat(health.health().getDetails()).containsKey("acme");
        assertThatThrownBy(() -> registry.add("acme", outbox)).hasMessageContaining("already registered");

        assertThat(registry.remove("acme")).isTrue();
        publishAs("acme", "second");

        assertThat(outbox.isRelayRunning()).isFalse();
        assertThat(meters.getMeters())
                .noneMatch(meter -> "acme".equals(meter.getId().getTag("outbox")));
        assertThat(health.health().getDetails()).doesNotContainKey("acme");

        addTenant("acme");
        await().atMost(TIMEOUT)
                .untilAsserted(() -> assertThat(jdbc.queryForList("SELECT payload FROM audit", String.class))
                        .containsExactlyInAnyOrder("first", "second"));
        registry.remove("acme");
    }

    /** The tenants share one database, which saves a hundred migrations and does not affect the thread count. */
    @Test
    void hundredIdleTenantsUseBoundedNumberOfThreads() {
        Set<Thread> initialThreads = Thread.getAllStackTraces().keySet();

        List<Outbox> outboxes = IntStream.range(0, 100)
                .mapToObj(index -> addTenant("idle-" + index))
                .toList();

        try {
            assertThat(outboxes).allMatch(Outbox::isRelayRunning);
            await().atMost(TIMEOUT)
                    .untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                            .filteredOn(thread -> !initialThreads.contains(thread))
                            .hasSizeLessThan(20));
        } finally {
            IntStream.range(0, 100).forEach(index -> registry.remove("idle-" + index));
        }
    }

    private Outbox addTenant(String tenant) {
        Outbox outbox = context.getBean(OutboxFactory.class)
                .builder(context.getBean(DataSource.class))
                .around(task -> () -> ScopedValue.where(TENANT, tenant).run(task))
                .build();
        registry.add(tenant, outbox);
        return outbox;
    }

    private void publishAs(String tenant, String payload) {
        ScopedValue.where(TENANT, tenant)
                .run(() -> context.getBean(TransactionTemplate.class)
                        .executeWithoutResult(
                                _ -> context.getBean(OutboxPublisher.class).publish("orders", "key", payload)));
    }

    static class TenantApplication {
        @Bean
        DataSource routingDataSource() {
            return new TenantDataSource();
        }

        @Bean
        AuditListener auditListener(JdbcTemplate jdbc) {
            return new AuditListener(jdbc);
        }
    }

    static class TenantDataSource extends AbstractRoutingDataSource implements AutoCloseable {
        private final HikariDataSource defaultPool = new HikariDataSource();

        TenantDataSource() {
            defaultPool.setDataSource(TestDatabases.newDatabase().dataSource());
            setTargetDataSources(Map.of());
        }

        @Override
        protected String determineCurrentLookupKey() {
            return TENANT.orElse("none");
        }

        @Override
        protected DataSource determineTargetDataSource() {
            return TENANT_DATABASES.getOrDefault(determineCurrentLookupKey(), defaultPool);
        }

        @Override
        public void close() {
            defaultPool.close();
        }
    }

    record AuditListener(JdbcTemplate jdbc) {
        @OutboxListener(topic = "orders", group = "audit")
        void recordOrder(String payload) {
            jdbc.update("INSERT INTO audit VALUES (?)", payload);
        }
    }
}
