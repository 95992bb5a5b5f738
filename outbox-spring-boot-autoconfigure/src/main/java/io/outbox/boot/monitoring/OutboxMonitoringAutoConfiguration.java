package io.outbox.boot.monitoring;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.search.Search;
import io.micrometer.observation.ObservationRegistry;
import io.outbox.boot.OutboxRegistry;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.micrometer.OutboxMetrics;
import io.outbox.jdbc.micrometer.OutboxTracing;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Each bean is conditional on its dependencies. Observers are registered late, so that no bean depends on a registry. */
@AutoConfiguration(afterName = "io.outbox.boot.OutboxAutoConfiguration")
@ConditionalOnClass(Outbox.class)
@ConditionalOnBean(Outbox.class)
public final class OutboxMonitoringAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean(OutboxMetrics.class)
    SmartInitializingSingleton outboxMetrics(OutboxRegistry outboxes, ObjectProvider<MeterRegistry> registries) {
        return () -> registries.ifUnique(registry -> outboxes.addCallback(new OutboxRegistry.Callback() {
            @Override
            public void onAdded(String name, Outbox outbox) {
                new OutboxMetrics(outbox, name).bindTo(registry);
            }

            @Override
            public void onRemoved(String name, Outbox outbox) {
                Search.in(registry)
                        .name(meterName -> meterName.startsWith("outbox."))
                        .tag("outbox", name)
                        .meters()
                        .forEach(registry::remove);
            }
        }));
    }

    /** Without a tracer, an observation for each event would only duplicate the meters, with more overhead. */
    @Bean
    @ConditionalOnClass(name = "io.micrometer.tracing.Tracer")
    SmartInitializingSingleton outboxTracing(OutboxRegistry outboxes, ObjectProvider<ObservationRegistry> registries) {
        return () -> registries.ifUnique(
                registry -> outboxes.addCallback((_, outbox) -> outbox.observe(new OutboxTracing(registry))));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnEnabledHealthIndicator.class)
    static class HealthConfiguration {
        @Bean
        @ConditionalOnEnabledHealthIndicator("outbox")
        @ConditionalOnMissingBean(name = "outboxHealthIndicator")
        OutboxHealthIndicator outboxHealthIndicator(OutboxRegistry outboxes) {
            return new OutboxHealthIndicator(outboxes.getOutboxes());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class EndpointConfiguration {
        @Bean
        @ConditionalOnAvailableEndpoint
        @ConditionalOnMissingBean
        OutboxEndpoint outboxEndpoint(OutboxRegistry outboxes) {
            return new OutboxEndpoint(outboxes.getOutboxes());
        }
    }
}
