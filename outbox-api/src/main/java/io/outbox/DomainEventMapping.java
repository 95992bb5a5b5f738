package io.outbox;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The topic and key that {@link PublishToOutbox} declares for one class. */
record DomainEventMapping(
        Class<?> eventClass,
        String topic,
        String keyProperty,
        @Nullable MethodHandle keyAccessor) {

    private static final ClassValue<DomainEventMapping> MAPPINGS = new ClassValue<>() {
        @Override
        protected DomainEventMapping computeValue(Class<?> eventClass) {
            return createMapping(eventClass);
        }
    };

    /** Whether a class overrides {@code toString}. The default returns a different key for each instance. */
    private static final ClassValue<Boolean> OVERRIDES_TO_STRING = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> keyClass) {
            return Stream.of(keyClass.getMethods())
                    .noneMatch(method ->
                            method.getName().equals("toString") && method.getDeclaringClass() == Object.class);
        }
    };

    static OutboxEvent createEvent(Object domainEvent) {
        DomainEventMapping mapping = MAPPINGS.get(domainEvent.getClass());
        return OutboxEvent.to(mapping.topic).key(mapping.readKey(domainEvent)).payload(domainEvent);
    }

    private @Nullable String readKey(Object domainEvent) {
        if (keyAccessor == null) {
            return null;
        }
        Object key;
        try {
            key = keyAccessor.invoke(domainEvent);
        } catch (Throwable e) {
            throw createException(
                    eventClass,
                    "reading key=\"" + keyProperty + "\" threw " + e.getClass().getName(),
                    e);
        }
        if (key == null) {
            throw createException(
                    eventClass,
                    "the value of key=\"" + keyProperty
                            + "\" is null, so the event would be unordered. Assign it before the event is created",
                    null);
        }
        if (!OVERRIDES_TO_STRING.get(key.getClass())) {
            throw createException(
                    eventClass,
                    "the value of key=\"" + keyProperty + "\" has type "
                            + key.getClass().getTypeName() + ", which does not override toString",
                    null);
        }
        return key.toString();
    }

    private static DomainEventMapping createMapping(Class<?> eventClass) {
        Set<List<String>> declarations = findAnnotations(eventClass)
                .map(annotation -> List.of(annotation.topic(), annotation.key()))
                .collect(Collectors.toSet());
        if (declarations.size() != 1) {
            throw createException(
                    eventClass,
                    declarations.isEmpty()
                            ? "the annotation is missing"
                            : "its supertypes declare different topics or keys, " + declarations
                                    + ". Annotate the class itself",
                    null);
        }
        List<String> declaration = declarations.iterator().next();
        String keyProperty = declaration.getLast();
        try {
            return new DomainEventMapping(
                    eventClass,
                    TopicNames.validate(declaration.getFirst()),
                    keyProperty,
                    keyProperty.isEmpty() ? null : findAccessor(eventClass, keyProperty));
        } catch (IllegalAccessException | RuntimeException e) {
            throw createException(eventClass, String.valueOf(e.getMessage()), e);
        }
    }

    /** Returns the annotation of {@code type}, or else the nearest one of each supertype. */
    private static Stream<PublishToOutbox> findAnnotations(Class<?> type) {
        PublishToOutbox annotation = type.getAnnotation(PublishToOutbox.class);
        return annotation != null
                ? Stream.of(annotation)
                : Stream.<Class<?>>concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                        .flatMap(DomainEventMapping::findAnnotations);
    }

    private static MethodHandle findAccessor(Class<?> eventClass, String property) throws IllegalAccessException {
        List<Class<?>> hierarchy = Stream.<Class<?>>iterate(eventClass, Objects::nonNull, Class::getSuperclass)
                .toList();
        String getterName = "get" + property.substring(0, 1).toUpperCase(Locale.ROOT) + property.substring(1);
        List<Method> methods = Stream.concat(
                        hierarchy.stream().flatMap(type -> Stream.of(type.getDeclaredMethods())),
                        Stream.of(eventClass.getMethods()))
                .toList();
        for (Method method : methods) {
            if ((method.getName().equals(property) || method.getName().equals(getterName))
                    && method.getParameterCount() == 0
                    && method.getReturnType() != void.class
                    && !Modifier.isStatic(method.getModifiers())) {
                method.setAccessible(true);
                return MethodHandles.lookup().unreflect(method);
            }
        }
        List<Field> fields = hierarchy.stream()
                .flatMap(type -> Stream.of(type.getDeclaredFields()))
                .filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
                .toList();
        for (Field field : fields) {
            if (field.getName().equals(property)) {
                field.setAccessible(true);
                return MethodHandles.lookup().unreflectGetter(field);
            }
        }
        throw new IllegalArgumentException(
                "key=\"" + property + "\" is not a record component, getter or field. The fields are "
                        + fields.stream().map(Field::getName).toList());
    }

    private static IllegalArgumentException createException(
            Class<?> eventClass, String reason, @Nullable Throwable cause) {
        return new IllegalArgumentException(
                "Invalid @PublishToOutbox event " + eventClass.getName() + ": " + reason, cause);
    }
}
