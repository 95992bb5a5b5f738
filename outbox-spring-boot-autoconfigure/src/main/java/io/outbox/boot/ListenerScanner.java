package io.outbox.boot;

import io.outbox.OutboxListener;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;

/** Finds the methods annotated with {@code @OutboxListener}. It instantiates no bean, so it can find more later. */
record ListenerScanner(ConfigurableListableBeanFactory beans) {

    List<OutboxListenerMethod> scan() {
        List<OutboxListenerMethod> methods = new ArrayList<>();
        for (String name : beans.getBeanNamesForType(Object.class, true, false)) {
            Class<?> type = getBeanClass(name);
            if (type != null && !ScopedProxyUtils.isScopedTarget(name)) {
                Class<?> userClass = ClassUtils.getUserClass(type);
                findAnnotatedMethods(userClass)
                        .forEach((method, annotation) -> methods.add(new OutboxListenerMethod(
                                name, userClass, method, annotation, this::resolvePlaceholders)));
            }
        }
        return methods;
    }

    static Map<Method, OutboxListener> findAnnotatedMethods(Class<?> type) {
        if (!AnnotationUtils.isCandidateClass(type, OutboxListener.class)) {
            return Map.of();
        }
        MethodIntrospector.MetadataLookup<OutboxListener> lookup =
                method -> AnnotatedElementUtils.findMergedAnnotation(method, OutboxListener.class);
        return MethodIntrospector.selectMethods(type, lookup);
    }

    private @Nullable Class<?> getBeanClass(String name) {
        Class<?> type = beans.getType(name, false);
        // Only an instantiated bean can have a proxy that hides its class.
        return type != null && beans.containsSingleton(name) ? AutoProxyUtils.determineTargetClass(beans, name) : type;
    }

    private String resolvePlaceholders(String text) {
        return Objects.requireNonNullElse(beans.resolveEmbeddedValue(text), text);
    }
}
