package io.outbox.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.outbox.ContextPropagator;
import io.outbox.OutboxListener;
import io.outbox.testservers.TestDatabases;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.hibernate.cfg.MultiTenancySettings;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.jdbc.connections.spi.AbstractDataSourceBasedMultiTenantConnectionProviderImpl;
import org.junit.jupiter.api.Test;
import org.springframework.boot.hibernate.autoconfigure.HibernatePropertiesCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;

/** Hibernate's multi-tenancy by schema, which reads the tenant when the session opens. */
class HibernateTenantsTest {

    private static final ScopedValue<String> TENANT = ScopedValue.newInstance();

    private final ApplicationContextRunner runner = new ApplicationFixture()
            .createRunner()
            .withPropertyValues("outbox.local-topics=*")
            .withUserConfiguration(SchemaPerTenant.class)
            .withBean(AccountListener.class);

    @Test
    void listenerWritesToSchemaOfPublishingTenant() {
        assumeTrue(TestDatabases.isPostgreSql(), "Connection.setSchema has no effect on MySQL");
        runner.withBean(ContextPropagator.class, () -> ContextPropagator.of("tenant", TENANT))
                .run(context -> {
                    JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
                    for (String tenant : List.of("acme", "globex")) {
                        jdbc.execute("CREATE SCHEMA " + tenant + " CREATE TABLE account (LIKE public.account)");
                    }
                    for (long id = 0; id < 6; id++) {
                        String payload = Long.toString(id);
                        ScopedValue.where(TENANT, id % 2 == 0 ? "acme" : "globex")
                                .run(() -> ApplicationFixture.runInTransaction(
                                        context, outbox -> outbox.publish("accounts", "key", payload)));
                    }

                    await().atMost(ApplicationFixture.TIMEOUT).untilAsserted(() -> {
                        assertThat(jdbc.queryForList("SELECT id FROM acme.account", Long.class))
                                .containsExactlyInAnyOrder(0L, 2L, 4L);
                        assertThat(jdbc.queryForList("SELECT id FROM globex.account", Long.class))
                                .containsExactlyInAnyOrder(1L, 3L, 5L);
                    });
                    assertThat(jdbc.queryForList("SELECT id FROM public.account"))
                            .isEmpty();
                });
    }

    @Test
    void missingPropagatorFailsStartup() {
        runner.run(context -> assertThat(context)
                .getFailure()
                .hasMessageContainingAll("AccountListener.createAccount", "multi-tenancy", "ContextPropagator"));
    }

    static class AccountListener {
        @PersistenceContext
        EntityManager entityManager;

        @OutboxListener(topic = "accounts", group = "ledger")
        void createAccount(String id) {
            Account account = new Account();
            account.id = Long.parseLong(id);
            entityManager.persist(account);
        }
    }

    @Configuration(proxyBeanMethods = false)
    static class SchemaPerTenant {
        @Bean
        HibernatePropertiesCustomizer multiTenancy(DataSource dataSource) {
            return properties -> {
                properties.put(MultiTenancySettings.MULTI_TENANT_CONNECTION_PROVIDER, new SchemaProvider(dataSource));
                properties.put(MultiTenancySettings.MULTI_TENANT_IDENTIFIER_RESOLVER, new TenantResolver());
            };
        }
    }

    /** Has no default tenant, so any session that is opened without a context fails. */
    static class TenantResolver implements CurrentTenantIdentifierResolver<String> {
        @Override
        public String resolveCurrentTenantIdentifier() {
            return TENANT.get();
        }

        @Override
        public boolean validateExistingCurrentSessions() {
            return true;
        }
    }

    static class SchemaProvider extends AbstractDataSourceBasedMultiTenantConnectionProviderImpl<String> {
        private final transient DataSource dataSource;

        SchemaProvider(DataSource dataSource) {
            this.dataSource = dataSource;
        }

        @Override
        protected DataSource selectAnyDataSource() {
            return dataSource;
        }

        @Override
        protected DataSource selectDataSource(String tenant) {
            return dataSource;
        }

        @Override
        public Connection getConnection(String tenant) throws SQLException {
            Connection connection = dataSource.getConnection();
            connection.setSchema(tenant);
            return connection;
        }

        @Override
        public void releaseConnection(String tenant, Connection connection) throws SQLException {
            try (connection) {
                connection.setSchema("public");
            }
        }
    }
}
