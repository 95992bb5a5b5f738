package io.outbox.boot;

import io.outbox.OutboxListener;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Registers AOT hints for the SQL scripts, and for {@link OutboxListener} methods and their payload types. */
final class OutboxRuntimeHints implements RuntimeHintsRegistrar, BeanRegistrationAotProcessor {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
        hints.resources().registerPattern("io/outbox/jdbc/*/*.sql");
        hints.resources().registerPattern("io/outbox/capture/*/*.sql");
    }

    @Override
    public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
        Class<?> type = ClassUtils.getUserClass(bean.getBeanClass());
        Set<Method> methods = ListenerScanner.findAnnotatedMethods(type).keySet();
        if (methods.isEmpty()) {
            return null;
        }
        return (generation, _) -> {
            ReflectionHints reflection = generation.getRuntimeHints().reflection();
            for (Method method : methods) {
                reflection.registerMethod(method, ExecutableMode.INVOKE);
                for (var parameter : method.getGenericParameterTypes()) {
                    registerPayloadHints(
                            reflection, ResolvableType.forType(GenericTypeResolver.resolveType(parameter, type)));
                }
            }
        };
    }

    /** Spring's registrar does not follow the permitted subclasses of a sealed type. */
    private static void registerPayloadHints(ReflectionHints reflection, ResolvableType type) {
        new BindingReflectionHintsRegistrar().registerReflectionHints(reflection, type.getType());
        if (type.getType() instanceof ParameterizedType) {
            for (ResolvableType argument : type.getGenerics()) {
                registerPayloadHints(reflection, argument);
            }
        }
        if (type.toClass().isSealed()) {
            for (Class<?> subclass : type.toClass().getPermittedSubclasses()) {
                registerPayloadHints(reflection, ResolvableType.forClass(subclass));
            }
        }
    }
}
