package io.outbox.boot;

import io.outbox.Inbox;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxPublisher;
import io.outbox.PayloadSerializer;
import io.outbox.jdbc.JacksonPayloadSerializer;
import io.outbox.jdbc.Outbox;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.LazyInitializationExcludeFilter;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import tools.jackson.databind.json.JsonMapper;

/** Configures one outbox on the primary data source. Each bean backs off if the application defines its own. */
@AutoConfiguration(
        after = {OutboxKafkaAutoConfiguration.class, OutboxRabbitMqAutoConfiguration.class},
        afterName = {
            "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration",
            "org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration"
        })
@ConditionalOnClass({Outbox.class, DataSourceUnwrapper.class})
@ConditionalOnBooleanProperty(name = "outbox.enabled", matchIfMissing = true)
@Conditional(OutboxAutoConfiguration.OnDataSourceOrOutbox.class)
@EnableConfigurationProperties(OutboxProperties.class)
public final class OutboxAutoConfiguration {

    @Bean
    static TransactionManagerBeanPostProcessor outboxTransactionManagerPostProcessor() {
        return new TransactionManagerBeanPostProcessor();
    }

    /** With lazy initialisation, validation and migration would run inside the transaction of the first request. */
    @Bean
    static LazyInitializationExcludeFilter outboxEagerInitialization() {
        return LazyInitializationExcludeFilter.forBeanTypes(Outbox.class);
    }

    @Bean
    static ListenerRegistrar outboxListenerRegistrar(ConfigurableListableBeanFactory beanFactory) {
        return new ListenerRegistrar(beanFactory);
    }

    /** A parent context also receives the events of its children, so a hierarchy must have only one. */
    @Bean
    @ConditionalOnMissingBean
    static DomainEventListener outboxDomainEventListener(ConfigurableListableBeanFactory beanFactory) {
        return new DomainEventListener(beanFactory);
    }

    @Bean
    OutboxFactory outboxFactory(
            OutboxProperties properties, Environment environment, ConfigurableListableBeanFactory beanFactory) {
        return new OutboxFactory(properties, environment, beanFactory);
    }

    @Bean
    @ConditionalOnMissingBean
    Outbox outbox(OutboxFactory factory, DataSource dataSource) {
        return factory.builder(dataSource).build();
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnSingleCandidate(Outbox.class)
    OutboxPublisher outboxPublisher(Outbox outbox) {
        return outbox.publisher();
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnSingleCandidate(Outbox.class)
    OutboxAdmin outboxAdmin(Outbox outbox) {
        return outbox.admin();
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnSingleCandidate(Outbox.class)
    Inbox outboxInbox(Outbox outbox) {
        return outbox.inbox();
    }

    @Bean
    @ConditionalOnMissingBean
    OutboxLifecycle outboxLifecycle(List<Outbox> outboxes) {
        return new OutboxLifecycle(outboxes);
    }

    @Bean
    OutboxRegistry outboxRegistry(
            Map<String, Outbox> outboxes, OutboxLifecycle lifecycle, ConfigurableListableBeanFactory beans) {
        return new OutboxRegistry(outboxes, lifecycle, beans);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(JsonMapper.class)
    static class JacksonConfiguration {

        @Bean
        @ConditionalOnMissingBean
        PayloadSerializer outboxPayloadSerializer(ObjectProvider<JsonMapper> mapper) {
            return new JacksonPayloadSerializer(mapper.getIfAvailable(JsonMapper::shared));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.jooq.DSLContext")
    static class JooqConfiguration {

        @Bean
        static JooqStatementObserver outboxJooqStatementObserver() {
            return new JooqStatementObserver();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.apache.ibatis.session.SqlSessionFactory")
    static class MyBatisConfiguration {

        @Bean
        static MyBatisStatementObserver outboxMyBatisStatementObserver() {
            return new MyBatisStatementObserver();
        }
    }

    static final class OnDataSourceOrOutbox extends AnyNestedCondition {

        OnDataSourceOrOutbox() {
            super(ConfigurationPhase.REGISTER_BEAN);
        }

        @ConditionalOnBean(DataSource.class)
        static final class OnDataSource {}

        @ConditionalOnBean(Outbox.class)
        static final class OnOutbox {}
    }
}
