package io.outbox.boot;

import io.outbox.Listener;
import io.outbox.ListenerOptions;
import io.outbox.OutboxEvent;
import io.outbox.OutboxException;
import io.outbox.OutboxListener;
import io.outbox.ReceivedEvent;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.ReflectionUtils;

/** A validated {@code @OutboxListener} method of a bean. */
final class OutboxListenerMethod {

    private static final Set<Integer> JOINING_PROPAGATIONS = Set.of(
            TransactionDefinition.PROPAGATION_REQUIRED,
            TransactionDefinition.PROPAGATION_SUPPORTS,
            TransactionDefinition.PROPAGATION_MANDATORY,
            TransactionDefinition.PROPAGATION_NESTED);

    final String beanName;
    final String outbox;
    final String topic;
    final String group;
    final String subscription;
    final ListenerOptions options;
    private final Class<?> beanClass;
    private final Method method;
    private final boolean batch;
    private final boolean receivesEnvelope;
    private final Type payloadType;

    OutboxListenerMethod(
            String beanName,
            Class<?> beanClass,
            Method method,
            OutboxListener annotation,
            UnaryOperator<String> placeholders) {
        this.beanName = beanName;
        this.beanClass = beanClass;
        this.method = method;
        outbox = placeholders.apply(annotation.outbox());
        topic = placeholders.apply(annotation.topic());
        group = placeholders.apply(annotation.group());
        try {
            options = createOptions(annotation, placeholders);
            subscription = new Listener<>(topic, group, Object.class, false, _ -> {}, options).subscription();
        } catch (IllegalArgumentException e) {
            throw createException(e.getMessage());
        }
        validateTransactionAttributes();
        // Compared by name, since Kotlin is optional.
        if (Arrays.stream(method.getParameterTypes())
                .anyMatch(type -> type.getName().equals("kotlin.coroutines.Continuation"))) {
            throw createException("It is a Kotlin suspend function, which could return before its work is complete."
                    + " Remove the suspend modifier, and call suspending code inside runBlocking.");
        }
        if (method.getParameterCount() != 1 || method.getReturnType() != void.class) {
            throw createException(
                    "It must return void and have one parameter: the payload, a ReceivedEvent, or a List of either.");
        }
        ResolvableType parameter = ResolvableType.forType(
                GenericTypeResolver.resolveType(method.getGenericParameterTypes()[0], beanClass));
        batch = parameter.resolve() == List.class;
        ResolvableType element = batch ? getTypeArgument(parameter) : parameter;
        receivesEnvelope = element.resolve() == ReceivedEvent.class;
        ResolvableType payload = receivesEnvelope ? getTypeArgument(element) : element;
        if (payload.resolve() == null || payload.resolve() == OutboxEvent.class) {
            throw createException("It must name the payload's type. For the whole event, take ReceivedEvent<Type>.");
        }
        payloadType = payload.getType();
    }

    Listener<Object> createListener(Object bean) {
        Method invocable;
        try {
            invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
        } catch (IllegalStateException e) {
            throw createException(
                    "Its bean's proxy does not expose it. Make it public, and part of the bean's interface if it has one.");
        }
        ReflectionUtils.makeAccessible(invocable);
        return new Listener<>(
                topic,
                group,
                payloadType,
                batch,
                events -> {
                    try {
                        invocable.invoke(
                                bean,
                                batch ? events.stream().map(this::toArgument).toList() : toArgument(events.getFirst()));
                    } catch (InvocationTargetException e) {
                        ReflectionUtils.rethrowException(e.getTargetException());
                    }
                },
                options);
    }

    private static ListenerOptions createOptions(OutboxListener annotation, UnaryOperator<String> placeholders) {
        String timeout = placeholders.apply(annotation.timeout());
        return new ListenerOptions(
                Arrays.stream(annotation.types()).map(placeholders).collect(Collectors.toSet()),
                annotation.ignoreOtherTypes(),
                annotation.transactional(),
                annotation.concurrency() == 0 ? null : annotation.concurrency(),
                timeout.isEmpty() ? null : parseTimeout(timeout),
                annotation.maxAttempts() == 0 ? null : annotation.maxAttempts(),
                Arrays.stream(annotation.previousGroups()).map(placeholders).collect(Collectors.toSet()));
    }

    private static Duration parseTimeout(String timeout) {
        try {
            return DurationStyle.detectAndParse(timeout);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("timeout must be a duration such as 5s, but is " + timeout + ".", e);
        }
    }

    OutboxException createException(@Nullable String reason) {
        return new OutboxException("The @OutboxListener " + this + " is invalid. " + reason);
    }

    private @Nullable Object toArgument(ReceivedEvent<Object> event) {
        return receivesEnvelope ? event : event.payload();
    }

    private ResolvableType getTypeArgument(ResolvableType generic) {
        Type argument = generic.getGeneric(0).getType();
        if (generic.getType() instanceof Class<?>) {
            throw createException(
                    "Its parameter is a raw " + generic.toClass().getSimpleName() + ". Name the payload's type.");
        }
        return ResolvableType.forType(
                argument instanceof WildcardType wildcard ? wildcard.getUpperBounds()[0] : argument);
    }

    private void validateTransactionAttributes() {
        if (AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(beanClass, Async.class)) {
            throw createException("With @Async its event would be deleted before the method completes. Remove @Async.");
        }
        TransactionAttribute attribute =
                new AnnotationTransactionAttributeSource(false).getTransactionAttribute(method, beanClass);
        if (attribute == null) {
            return;
        }
        if (!options.transactional()) {
            if (attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_MANDATORY) {
                throw createException("With transactional = false there is no transaction for Propagation.MANDATORY.");
            }
        } else if (!JOINING_PROPAGATIONS.contains(attribute.getPropagationBehavior())
                || attribute.getIsolationLevel() > TransactionDefinition.ISOLATION_READ_COMMITTED) {
            throw createException(
                    "It must run in the READ COMMITTED transaction that deletes its event. Remove the propagation or"
                            + " isolation from its @Transactional, or set transactional = false.");
        }
    }

    @Override
    public String toString() {
        return beanClass.getName() + "." + method.getName() + " of the bean \"" + beanName + "\"";
    }
}
