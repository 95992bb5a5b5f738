package io.outbox.boot;

import io.outbox.jdbc.Outbox;
import java.util.Set;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitializationDetector;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/**
 * Makes the outbox depend on the application's migrations, which may create its tables or require an empty schema. With
 * deferred initialisation it does so only if {@code outbox.schema.*} requires it, because an entity listener that
 * publishes would create a dependency cycle.
 */
final class OutboxDependsOnDatabaseInitializationDetector implements DependsOnDatabaseInitializationDetector {

    private final Environment environment;

    OutboxDependsOnDatabaseInitializationDetector(Environment environment) {
        this.environment = environment;
    }

    @Override
    public Set<String> detect(ConfigurableListableBeanFactory beanFactory) {
        Binder binder = Binder.get(environment);
        boolean dependsOnInitialization =
                binder.bind("outbox.schema.name", String.class).isBound()
                        || !binder.bind("outbox.schema.migrate", Boolean.class).orElseGet(() -> true)
                        || !binder.bind("spring.jpa.defer-datasource-initialization", Boolean.class)
                                .orElseGet(() -> false);
        return dependsOnInitialization
                        && ClassUtils.isPresent("io.outbox.jdbc.Outbox", beanFactory.getBeanClassLoader())
                ? Set.of(beanFactory.getBeanNamesForType(Outbox.class, true, false))
                : Set.of();
    }
}
