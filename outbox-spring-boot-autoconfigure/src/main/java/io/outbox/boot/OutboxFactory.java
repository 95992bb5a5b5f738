package io.outbox.boot;

import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import io.outbox.ContextPropagator;
import io.outbox.PayloadSerializer;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.OutboxBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.boot.jdbc.metadata.CompositeDataSourcePoolMetadataProvider;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.boot.jdbc.metadata.HikariDataSourcePoolMetadata;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Creates builders with the application's properties, sink and serialiser, for custom {@link Outbox} beans. */
public final class OutboxFactory {

    private final OutboxProperties properties;
    private final ConfigurableListableBeanFactory beans;
    private final String defaultName;

    OutboxFactory(OutboxProperties properties, Environment environment, ConfigurableListableBeanFactory beans) {
        this.properties = properties;
        this.beans = beans;
        defaultName = properties.resolveName(environment);
    }

    /**
     * Returns a builder with the application's name, whose outbox gets the listeners with no {@code outbox} attribute.
     */
    public OutboxBuilder builder(DataSource dataSource) {
        return builder(defaultName, dataSource);
    }

    /** Returns a builder whose outbox gets the listeners with {@code name} as their {@code outbox} attribute. */
    public OutboxBuilder builder(String name, DataSource dataSource) {
        int poolSize = getPoolSize(dataSource);
        OutboxBuilder builder = Outbox.builder(dataSource)
                .name(name)
                .schema(properties.schema().toSettings())
                .publishing(properties.publish().toSettings())
                .relay(properties.relay().toSettings().sharing(poolSize))
                .listeners(properties.listeners().toSettings().sharing(poolSize))
                .inheritLocalTopics(properties.inheritLocalTopics())
                .localTopics(properties.localTopics())
                .relayEnabled(properties.relay().enabled())
                .retry(properties.retry().toSettings());
        Optional.ofNullable(properties.toRetention()).ifPresent(builder::retention);
        Optional.ofNullable(properties.inbox().toSettings()).ifPresent(builder::inbox);
        for (OutboxListenerMethod listener : new ListenerScanner(beans).scan()) {
            if (outboxOf(listener).equals(name)) {
                builder.subscribe(listener.topic, listener.group, listener.options.previousGroups());
            }
        }
        SinkResolver.resolveSink(beans, properties, defaultName).ifPresent(builder::sink);
        beans.getBeanProvider(PayloadSerializer.class).ifAvailable(builder::serializer);
        beans.getBeanProvider(ContextPropagator.class).orderedStream().forEach(builder::contextPropagator);
        return builder;
    }

    String outboxOf(OutboxListenerMethod listener) {
        return listener.outbox.isEmpty() ? defaultName : listener.outbox;
    }

    /** Returns {@link Integer#MAX_VALUE} if {@code dataSource} is unbounded, or is not a pool that Boot recognises. */
    private int getPoolSize(DataSource dataSource) {
        List<DataSourcePoolMetadataProvider> providers =
                new ArrayList<>(beans.getBeanProvider(DataSourcePoolMetadataProvider.class).stream()
                        .toList());
        // Boot's providers are missing if the application excludes DataSourceAutoConfiguration.
        if (ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", null)) {
            providers.add(new HikariMetadataProvider());
        }
        DataSourcePoolMetadata metadata =
                new CompositeDataSourcePoolMetadataProvider(providers).getDataSourcePoolMetadata(dataSource);
        Integer poolSize = metadata == null ? null : metadata.getMax();
        return poolSize == null || poolSize < 1 ? Integer.MAX_VALUE : poolSize;
    }

    /** A separate class, so that it is loaded only if HikariCP is present. */
    private static final class HikariMetadataProvider implements DataSourcePoolMetadataProvider {

        @Override
        public @Nullable DataSourcePoolMetadata getDataSourcePoolMetadata(DataSource dataSource) {
            HikariDataSource pool =
                    DataSourceUnwrapper.unwrap(dataSource, HikariConfigMXBean.class, HikariDataSource.class);
            return pool == null ? null : new HikariDataSourcePoolMetadata(pool);
        }
    }
}
