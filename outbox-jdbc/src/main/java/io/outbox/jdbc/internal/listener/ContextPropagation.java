package io.outbox.jdbc.internal.listener;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.ContextPropagator;
import io.outbox.Header;
import io.outbox.OutboxException;
import io.outbox.jdbc.OutboxObserver;
import io.outbox.sink.OutboxRecord;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Applies the {@link ContextPropagator}s of an outbox. The first one is the outermost. */
public final class ContextPropagation implements OutboxObserver {

    private final List<ContextPropagator> propagators;
    private final Set<String> headerNames = new HashSet<>();

    public ContextPropagation(List<ContextPropagator> propagators) {
        this.propagators = List.copyOf(propagators);
        for (ContextPropagator propagator : propagators) {
            for (String name : propagator.getHeaderNames()) {
                if (name.equals(Header.ID) || name.equals(Header.TYPE) || !headerNames.add(name)) {
                    throw new OutboxException("The header \"" + name + "\" of the ContextPropagator "
                            + propagator.getClass().getName()
                            + " is reserved or is used by another propagator. Choose another name.");
                }
            }
        }
    }

    public boolean isEmpty() {
        return propagators.isEmpty();
    }

    @Override
    public void onPublish(String topic, List<Header> headers) {
        for (ContextPropagator propagator : propagators) {
            propagator.captureContext().forEach((name, value) -> {
                if (!propagator.getHeaderNames().contains(name)) {
                    throw new OutboxException("Cannot publish to " + topic + ": the ContextPropagator "
                            + propagator.getClass().getName() + " captured the header \"" + name
                            + "\", which is not in its getHeaderNames()=" + propagator.getHeaderNames() + ".");
                }
                if (headers.stream().noneMatch(header -> header.name().equals(name))) {
                    headers.add(new Header(name, value.getBytes(UTF_8)));
                }
            });
        }
    }

    Context readContext(OutboxRecord record) {
        Map<String, String> values = new HashMap<>();
        for (Header header : record.headers()) {
            if (headerNames.contains(header.name())) {
                // The last header of a name wins, and a null value removes the entry.
                values.compute(header.name(), (_, _) -> header.text());
            }
        }
        return new Context(values);
    }

    void runInContext(Context context, Runnable task) {
        Runnable decoratedTask = task;
        for (ContextPropagator propagator : propagators.reversed()) {
            Runnable innerTask = decoratedTask;
            decoratedTask = () -> runWithPropagator(propagator, context, innerTask);
        }
        decoratedTask.run();
    }

    /** The relay must see the task's own result, even if the propagator skips the task or catches its exception. */
    private static void runWithPropagator(ContextPropagator propagator, Context context, Runnable task) {
        Map<String, String> values = new HashMap<>(context.values());
        values.keySet().retainAll(propagator.getHeaderNames());
        var result = new Object() {
            boolean completed;

            @Nullable
            RuntimeException failure;
        };
        propagator.runInContext(values, () -> {
            try {
                task.run();
                result.completed = true;
            } catch (RuntimeException e) {
                result.failure = e;
            }
        });
        if (result.failure != null) {
            throw result.failure;
        }
        if (!result.completed) {
            throw new OutboxException("The ContextPropagator "
                    + propagator.getClass().getName() + " returned from runInContext without completing the task.");
        }
    }

    /** The values can be credentials, so {@code toString} omits them. */
    record Context(Map<String, String> values) {
        @Override
        public String toString() {
            return "Context" + values.keySet();
        }
    }
}
