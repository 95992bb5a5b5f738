package io.outbox.boot;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * Removes Boot's Flyway beans from an application that has no migration, property or bean for Flyway. With {@code
 * spring-boot-starter-classic}, the outbox's dependency on {@code flyway-core} is enough to create them, and they then
 * fail on a non-empty schema. This is no auto-configuration, because it must also apply with {@code outbox.enabled=false}.
 */
final class UnusedFlywayRemover implements ApplicationContextInitializer<ConfigurableApplicationContext> {

    private static final String BOOT_PACKAGE = "org.springframework.boot.flyway.autoconfigure.";

    @Override
    public void initialize(ConfigurableApplicationContext context) {
        context.addBeanFactoryPostProcessor(beanFactory -> {
            if (beanFactory instanceof BeanDefinitionRegistry registry
                    && isDefinedByBoot(beanFactory, "flyway")
                    && isDefinedByBoot(beanFactory, "flywayInitializer")
                    && !hasProperties(context)
                    && !hasCustomBeans(beanFactory)
                    && !hasMigrations(context)) {
                registry.removeBeanDefinition("flywayInitializer");
                registry.removeBeanDefinition("flyway");
            }
        });
    }

    private static boolean isDefinedByBoot(ConfigurableListableBeanFactory beanFactory, String beanName) {
        return beanFactory.containsBeanDefinition(beanName)
                && String.valueOf(beanFactory.getBeanDefinition(beanName).getFactoryBeanName())
                        .startsWith(BOOT_PACKAGE);
    }

    private static boolean hasProperties(ConfigurableApplicationContext context) {
        for (var source : ConfigurationPropertySources.get(context.getEnvironment())) {
            if (source.containsDescendantOf(ConfigurationPropertyName.of("spring.flyway"))
                    == ConfigurationPropertyState.PRESENT) {
                return true;
            }
        }
        return false;
    }

    private static boolean hasCustomBeans(ConfigurableListableBeanFactory beanFactory) {
        return Stream.of(
                        "org.flywaydb.core.api.migration.JavaMigration",
                        "org.flywaydb.core.api.callback.Callback",
                        BOOT_PACKAGE + "FlywayConfigurationCustomizer",
                        BOOT_PACKAGE + "FlywayMigrationStrategy")
                .map(name -> ClassUtils.resolveClassName(name, beanFactory.getBeanClassLoader()))
                .flatMap(type -> Stream.of(beanFactory.getBeanNamesForType(type, true, false)))
                .anyMatch(beanName -> !isDefinedByBoot(beanFactory, beanName));
    }

    private static boolean hasMigrations(ConfigurableApplicationContext context) {
        try {
            return context.getResource("classpath:db/migration").exists()
                    || context.getResources("classpath*:db/migration/**").length > 0;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot scan classpath:db/migration", e);
        }
    }
}
