package io.outbox.boot;

import static java.util.Objects.requireNonNull;

import io.outbox.PublishToOutbox;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.filter.AbstractTypeHierarchyTraversingFilter;
import org.springframework.util.ClassUtils;

/** Registers reflection hints for the {@link PublishToOutbox} classes in the application's packages. */
final class DomainEventAotProcessor implements BeanFactoryInitializationAotProcessor {

    @Override
    public @Nullable BeanFactoryInitializationAotContribution processAheadOfTime(
            ConfigurableListableBeanFactory beanFactory) {
        if (!AutoConfigurationPackages.has(beanFactory)) {
            return null;
        }
        var scanner = new ClassPathScanningCandidateComponentProvider(false) {
            @Override
            protected boolean isCandidateComponent(AnnotatedBeanDefinition definition) {
                return true;
            }
        };
        scanner.addIncludeFilter(new AbstractTypeHierarchyTraversingFilter(true, true) {
            @Override
            protected boolean matchSelf(MetadataReader reader) {
                return reader.getAnnotationMetadata().hasAnnotation(PublishToOutbox.class.getName());
            }
        });
        List<String> classNames = AutoConfigurationPackages.get(beanFactory).stream()
                .flatMap(packageName -> scanner.findCandidateComponents(packageName).stream())
                .map(definition -> requireNonNull(definition.getBeanClassName()))
                .toList();
        return (generation, _) -> {
            ReflectionHints hints = generation.getRuntimeHints().reflection();
            for (String className : classNames) {
                Class<?> eventClass = ClassUtils.resolveClassName(className, beanFactory.getBeanClassLoader());
                new BindingReflectionHintsRegistrar().registerReflectionHints(hints, eventClass);
                // The key can be a non-public member of a superclass.
                for (Class<?> type = eventClass; type != null; type = type.getSuperclass()) {
                    hints.registerType(
                            type, MemberCategory.INVOKE_DECLARED_METHODS, MemberCategory.ACCESS_DECLARED_FIELDS);
                }
            }
        };
    }
}
