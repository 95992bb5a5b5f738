package io.outbox;

import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A context that consists of one value. {@code binder} runs a task with that value. */
record SingleHeaderPropagator(
        String headerName, Supplier<@Nullable String> getter, BiConsumer<@Nullable String, Runnable> binder)
        implements ContextPropagator {

    @Override
    public Set<String> getHeaderNames() {
        return Set.of(headerName);
    }

    @Override
    public Map<String, String> captureContext() {
        String value = getter.get();
        return value == null ? Map.of() : Map.of(headerName, value);
    }

    @Override
    public void runInContext(Map<String, String> context, Runnable task) {
        binder.accept(context.get(headerName), task);
    }
}
