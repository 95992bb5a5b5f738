package io.outbox.boot;

import io.outbox.DeadEventHandler;
import io.outbox.Listener;
import io.outbox.OutboxException;
import io.outbox.jdbc.Outbox;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

/** Registers the listeners with the outboxes, after their beans are created and before the relay starts. */
final class ListenerRegistrar implements SmartInitializingSingleton {

    private final ConfigurableListableBeanFactory beans;

    ListenerRegistrar(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public void afterSingletonsInstantiated() {
        OutboxRegistry registry = beans.getBean(OutboxRegistry.class);
        Map<OutboxListenerMethod, Predicate<Outbox>> selectors = new LinkedHashMap<>();
        new ListenerScanner(beans).scan().forEach(method -> selectors.put(method, createOutboxSelector(method)));
        registry.addCallback((_, outbox) -> registerListeners(
                outbox,
                selectors.entrySet().stream()
                        .filter(entry -> entry.getValue().test(outbox))
                        .map(Map.Entry::getKey)
                        .toList()));
        beans.getBeanProvider(DeadEventHandler.class)
                .ifAvailable(handler -> registry.addCallback((_, outbox) -> findTransactionManager(outbox)
                        .ifPresentOrElse(
                                manager -> outbox.handleDeadEvents(handler, manager),
                                () -> outbox.handleDeadEvents(handler))));
    }

    private void registerListeners(Outbox outbox, List<OutboxListenerMethod> methods) {
        if (methods.isEmpty()) {
            return;
        }
        Optional<PlatformTransactionManager> manager = findTransactionManager(outbox);
        for (List<OutboxListenerMethod> group : methods.stream()
                .collect(Collectors.groupingBy(method -> method.subscription, TreeMap::new, Collectors.toList()))
                .values()) {
            List<Listener<Object>> listeners = group.stream()
                    .map(method -> method.createListener(beans.getBean(method.beanName)))
                    .toList();
            try {
                manager.ifPresentOrElse(found -> outbox.listen(listeners, found), () -> outbox.listen(listeners));
            } catch (OutboxException e) {
                throw new OutboxException(
                        "Cannot register the @OutboxListener methods " + group + ". " + e.getMessage(), e);
            }
        }
    }

    /** Selects by name, so that the outboxes that are added later are selected too. */
    private Predicate<Outbox> createOutboxSelector(OutboxListenerMethod method) {
        ObjectProvider<Outbox> outboxes = beans.getBeanProvider(Outbox.class);
        String name = beans.getBean(OutboxFactory.class).outboxOf(method);
        Predicate<Outbox> hasName = outbox -> outbox.name().equals(name);
        if (outboxes.stream().anyMatch(hasName)) {
            return hasName;
        }
        Outbox primary = outboxes.getIfUnique();
        if (primary == null || !method.outbox.isEmpty()) {
            throw method.createException("No outbox has the name \"" + name + "\". Set the attribute outbox to one of "
                    + outboxes.stream().map(Outbox::name).toList() + ".");
        }
        return hasName.or(primary::equals);
    }

    /** Among the managers of the outbox's data source, prefers the primary one, then JPA's, which JDBC also joins. */
    private Optional<PlatformTransactionManager> findTransactionManager(Outbox outbox) {
        var managers = beans.getBeanProvider(PlatformTransactionManager.class);
        PlatformTransactionManager primary = managers.getIfUnique();
        return managers.orderedStream()
                .sorted(Comparator.comparing((PlatformTransactionManager manager) -> !manager.equals(primary))
                        .thenComparing(manager -> manager instanceof DataSourceTransactionManager))
                .filter(outbox::isCoveredBy)
                .findFirst();
    }
}
