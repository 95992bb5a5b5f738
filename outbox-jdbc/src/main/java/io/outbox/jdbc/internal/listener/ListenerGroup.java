package io.outbox.jdbc.internal.listener;

import io.outbox.EventTypes;
import io.outbox.Listener;
import io.outbox.ListenerOptions;
import io.outbox.OutboxException;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * The listeners of one subscription, with their merged options and their routes by event type. The routes are computed
 * from the declared classes, so a header can never select any other class.
 */
public final class ListenerGroup {

    private final List<Listener<?>> listeners;
    private final ListenerOptions options;
    private final Map<String, Route> routesByType = new TreeMap<>();
    private final @Nullable Route soleRoute;
    private boolean receivesAllTypes;

    private ListenerGroup(List<? extends Listener<?>> listeners) {
        this.listeners = List.copyOf(listeners);
        Listener<?> first = listeners.getFirst();
        soleRoute = listeners.size() == 1 ? new Route(first, first.payloadType()) : null;
        listeners.forEach(this::addRoutes);
        options = new ListenerOptions(
                routesByType.keySet(),
                listeners.stream().anyMatch(listener -> listener.options().ignoreOtherTypes()),
                Boolean.TRUE.equals(mergeOption("transactional", ListenerOptions::transactional)),
                mergeOption("concurrency", ListenerOptions::concurrency),
                mergeOption("timeout", ListenerOptions::timeout),
                mergeOption("maxAttempts", ListenerOptions::maxAttempts),
                listeners.stream()
                        .flatMap(listener -> listener.options().previousGroups().stream())
                        .collect(Collectors.toSet()));
    }

    public static List<ListenerGroup> groupBySubscription(List<? extends Listener<?>> listeners) {
        Map<String, List<Listener<?>>> listenersBySubscription = new LinkedHashMap<>();
        for (Listener<?> listener : listeners) {
            listenersBySubscription
                    .computeIfAbsent(listener.subscription(), _ -> new ArrayList<>())
                    .add(listener);
        }
        return listenersBySubscription.values().stream().map(ListenerGroup::new).toList();
    }

    String getSubscription() {
        return listeners.getFirst().subscription();
    }

    String getTopic() {
        return listeners.getFirst().topic();
    }

    Set<String> getPreviousSubscriptions() {
        return options.previousGroups().stream()
                .map(group -> Listener.subscription(getTopic(), group))
                .collect(Collectors.toSet());
    }

    ListenerOptions getOptions() {
        return options;
    }

    List<Listener<?>> getListeners() {
        return listeners;
    }

    /** Returns {@code null} if no listener receives the type. An event with no type goes to the only listener. */
    @Nullable
    Route findRoute(@Nullable String typeName) {
        return typeName == null || receivesAllTypes ? soleRoute : routesByType.get(typeName);
    }

    String describeMissingRoute(@Nullable String typeName) {
        String declaredTypes = " (subscription=" + getSubscription() + ", types=" + routesByType.keySet() + "). ";
        if (typeName == null) {
            return "The event has no type header, and the group has several listeners" + declaredTypes
                    + "Publish with a type, and discard this event or deliver it with a group of one listener.";
        }
        String printableName =
                typeName.substring(0, Math.min(typeName.length(), 100)).replaceAll("\\p{C}", "?");
        return "No listener receives the type \"" + printableName + "\"" + declaredTypes
                + "Add a listener for it, add it to a listener's types, or set ignoreOtherTypes = true.";
    }

    private void addRoutes(Listener<?> listener) {
        ResolvableType declaredType = ResolvableType.forType(listener.payloadType());
        if (listener.batch() && !listener.options().transactional()) {
            throw createException("with transactional = false each event has its own call and outcome, so the listener"
                    + " cannot receive a batch. Receive one event, and set concurrency.");
        }
        Set<String> explicitTypes = listener.options().types();
        if (explicitTypes.isEmpty() && EventTypes.getTypeName(declaredType.toClass()) == null) {
            if (soleRoute == null) {
                throw createException("the listener for " + declaredType + " receives every type, so it is ambiguous"
                        + " with the others of the same topic and group. Set its types, or give it its own group.");
            }
            receivesAllTypes = true;
            return;
        }
        findPayloadClasses(declaredType.toClass()).distinct().forEach(payloadClass -> {
            String typeName = EventTypes.getTypeName(payloadClass);
            if (typeName != null && (explicitTypes.isEmpty() || explicitTypes.contains(typeName))) {
                addRoute(typeName, new Route(listener, resolveSubtype(declaredType, payloadClass)));
            }
        });
        for (String typeName : explicitTypes) {
            Route route = routesByType.get(typeName);
            if (route == null || !route.listener().equals(listener)) {
                addRoute(typeName, new Route(listener, listener.payloadType()));
            }
        }
    }

    private void addRoute(String typeName, Route route) {
        Route duplicate = routesByType.putIfAbsent(typeName, route);
        if (duplicate != null) {
            throw createException("the type \"" + typeName + "\" is ambiguous between "
                    + duplicate.payloadType().getTypeName() + " and "
                    + route.payloadType().getTypeName()
                    + ", which have the same topic and group. Use distinct types, or separate groups.");
        }
    }

    private static Stream<Class<?>> findPayloadClasses(Class<?> type) {
        if (!type.isSealed() || type.isEnum()) {
            return Stream.of(type);
        }
        Stream<Class<?>> subclasses =
                Arrays.stream(type.getPermittedSubclasses()).flatMap(ListenerGroup::findPayloadClasses);
        return Modifier.isAbstract(type.getModifiers()) ? subclasses : Stream.concat(Stream.of(type), subclasses);
    }

    /** Passes type arguments on to a subclass: {@code Change<Order>} and {@code Created} give {@code Created<Order>}. */
    private static Type resolveSubtype(ResolvableType declaredType, Class<?> subclass) {
        if (subclass == declaredType.toClass()) {
            return declaredType.getType();
        }
        if (subclass.getTypeParameters().length == 0) {
            return subclass;
        }
        List<Type> inheritedArguments = Arrays.stream(ResolvableType.forClass(subclass)
                        .as(declaredType.toClass())
                        .getGenerics())
                .map(ResolvableType::getType)
                .toList();
        ResolvableType[] arguments = Arrays.stream(subclass.getTypeParameters())
                .map(inheritedArguments::indexOf)
                .map(index -> index < 0 ? ResolvableType.forClass(Object.class) : declaredType.getGeneric(index))
                .toArray(ResolvableType[]::new);
        return ResolvableType.forClassWithGenerics(subclass, arguments).getType();
    }

    private <V> @Nullable V mergeOption(String name, Function<ListenerOptions, @Nullable V> getter) {
        List<V> values = listeners.stream()
                .map(listener -> getter.apply(listener.options()))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        if (values.size() > 1) {
            throw createException(name + " applies to the whole group, but its listeners have the values " + values
                    + ". Use one value, or separate groups.");
        }
        return values.isEmpty() ? null : values.getFirst();
    }

    private OutboxException createException(String reason) {
        return new OutboxException("Cannot subscribe " + getSubscription() + ": " + reason);
    }

    /** The listener for an event type, and the Java type that the payload is deserialised to. */
    record Route(Listener<?> listener, Type payloadType) {}
}
