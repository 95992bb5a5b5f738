package io.outbox.boot;

import io.outbox.OutboxException;
import io.outbox.jdbc.Outbox;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.AutowireCapableBeanFactory;

/**
 * The application's outboxes: its {@link Outbox} beans, and those that are added at run time, such as a new tenant's.
 * Both kinds get the listeners, the dead event handler, metrics, tracing, health and the lifecycle. Thread-safe.
 */
public final class OutboxRegistry implements DisposableBean {

    private final Map<String, Outbox> outboxes = new ConcurrentSkipListMap<>();
    private final Set<String> addedNames = new HashSet<>();
    private final List<Callback> callbacks = new ArrayList<>();
    private final OutboxLifecycle lifecycle;
    private final AutowireCapableBeanFactory beanFactory;

    OutboxRegistry(Map<String, Outbox> outboxBeans, OutboxLifecycle lifecycle, AutowireCapableBeanFactory beanFactory) {
        this.lifecycle = lifecycle;
        this.beanFactory = beanFactory;
        outboxBeans.values().forEach(outbox -> outboxes.put(outbox.name(), outbox));
        if (outboxes.size() < outboxBeans.size()) {
            outboxes.clear();
            outboxes.putAll(outboxBeans);
        }
    }

    /**
     * Returns a live, unmodifiable view by the names that metrics, health and the endpoint use. A bean has its outbox's
     * name, or its bean name if two beans share an outbox name.
     */
    public Map<String, Outbox> getOutboxes() {
        return Collections.unmodifiableMap(outboxes);
    }

    /**
     * Adds an outbox that {@link OutboxFactory} has built, and starts its relay if the application is running. The
     * registry closes it on {@link #remove} or at shutdown.
     *
     * @param name unique in this registry, such as the tenant's id
     */
    public synchronized void add(String name, Outbox outbox) {
        if (outboxes.containsKey(name) || outboxes.containsValue(outbox)) {
            throw new OutboxException("Cannot add the outbox \"" + name
                    + "\": this name or this instance is already registered. Remove it first.");
        }
        outboxes.put(name, outbox);
        addedNames.add(name);
        try {
            // Applies the bean post-processors, including that of outbox-test.
            beanFactory.initializeBean(outbox, name);
            callbacks.forEach(callback -> callback.onAdded(name, outbox));
            lifecycle.addOutbox(outbox);
        } catch (RuntimeException e) {
            remove(name);
            throw e;
        }
    }

    /**
     * Closes an outbox that was added, and removes its meters. Its undelivered events stay in its database.
     *
     * @return {@code false} if no outbox was added with this name
     */
    public synchronized boolean remove(String name) {
        Outbox outbox = addedNames.remove(name) ? outboxes.remove(name) : null;
        if (outbox == null) {
            return false;
        }
        lifecycle.removeOutbox(outbox);
        outbox.close();
        beanFactory.destroyBean(outbox);
        callbacks.forEach(callback -> callback.onRemoved(name, outbox));
        return true;
    }

    /** Calls {@code callback} for every registered outbox now, and for each later change. */
    public synchronized void addCallback(Callback callback) {
        outboxes.forEach(callback::onAdded);
        callbacks.add(callback);
    }

    @Override
    public synchronized void destroy() {
        List.copyOf(addedNames).forEach(this::remove);
    }

    /** Configures each outbox of the registry. */
    @FunctionalInterface
    public interface Callback {

        void onAdded(String name, Outbox outbox);

        /** Called after the outbox is closed, also if adding it has failed. */
        default void onRemoved(String name, Outbox outbox) {}
    }
}
