package io.outbox.jdbc.internal.listener;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Header;
import io.outbox.Listener;
import io.outbox.PayloadSerializer;
import io.outbox.ReceivedEvent;
import io.outbox.jdbc.OutboxObserver;
import io.outbox.jdbc.internal.delivery.EventHandler;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/** Dispatches events by type to the listeners of one group. */
public final class ListenerInvoker implements EventHandler {

    private final ListenerGroup group;
    private final String subscription;
    private final PayloadReader payloadReader;
    private final ContextPropagation propagation;
    private final @Nullable TaskDecorator decorator;
    private final OutboxObserver observer;

    public ListenerInvoker(
            ListenerGroup group,
            @Nullable PayloadSerializer serializer,
            ContextPropagation propagation,
            @Nullable TaskDecorator decorator,
            OutboxObserver observer) {
        this.group = group;
        this.subscription = group.getSubscription();
        this.payloadReader = new PayloadReader(serializer);
        this.propagation = propagation;
        this.decorator = decorator;
        this.observer = observer;
        group.getListeners().forEach(payloadReader::validateListener);
    }

    /** A batch ends before the first event that belongs to another listener or must be held. */
    @Override
    public int getCallSize(List<OutboxRecord> records) {
        Listener<?> listener = findListener(records.getFirst());
        int size = 1;
        while (listener != null
                && listener.batch()
                && size < records.size()
                && (listener.equals(findListener(records.get(size))) || isIgnored(records.get(size)))) {
            size++;
        }
        return size;
    }

    @Override
    public List<Outcome> handle(List<OutboxRecord> records) throws Exception {
        OutboxRecord first = records.getFirst();
        Listener<?> listener = findListener(first);
        if (listener != null) {
            invokeListener(
                    listener,
                    records.stream().filter(record -> !isIgnored(record)).toList());
        } else if (!isIgnored(first)) {
            return List.of(new Outcome.Blocked(group.describeMissingRoute(readType(first))));
        }
        return Collections.nCopies(records.size(), Outcome.DELIVERED);
    }

    @Override
    public boolean needsContext() {
        return !propagation.isEmpty() || decorator != null;
    }

    @Override
    public Object readContext(OutboxRecord record) {
        return propagation.readContext(record);
    }

    @Override
    public void runInContext(Object context, Runnable task) {
        propagation.runInContext(
                (ContextPropagation.Context) context, decorator == null ? task : decorator.decorate(task));
    }

    static <T> ReceivedEvent<T> toReceivedEvent(OutboxRecord record, @Nullable T payload) {
        byte[] key = record.key();
        return new ReceivedEvent<>(
                record.id(), record.topic(), key == null ? null : new String(key, UTF_8), record.headers(), payload);
    }

    private <T> void invokeListener(Listener<T> listener, List<OutboxRecord> records) throws Exception {
        observer.invokeListener(subscription, records, () -> {
            listener.handler().handle(records.stream().map(this::<T>readEvent).toList());
            JpaSupport.flushAndClear();
        });
    }

    @SuppressWarnings("unchecked") // A route's payload type is a subtype of its listener's.
    private <T> ReceivedEvent<T> readEvent(OutboxRecord record) {
        ListenerGroup.Route route = Objects.requireNonNull(group.findRoute(readType(record)));
        return toReceivedEvent(record, (T) payloadReader.readPayload(record, route.payloadType()));
    }

    private @Nullable Listener<?> findListener(OutboxRecord record) {
        ListenerGroup.Route route = group.findRoute(readType(record));
        return route == null ? null : route.listener();
    }

    /** A payload without a type is never skipped, since it may be of a type that the group receives. */
    private boolean isIgnored(OutboxRecord record) {
        return group.getOptions().ignoreOtherTypes()
                && findListener(record) == null
                && (readType(record) != null || record.payload() == null);
    }

    private static @Nullable String readType(OutboxRecord record) {
        for (Header header : record.headers().reversed()) {
            if (header.name().equals(Header.TYPE)) {
                return header.text();
            }
        }
        return null;
    }
}
