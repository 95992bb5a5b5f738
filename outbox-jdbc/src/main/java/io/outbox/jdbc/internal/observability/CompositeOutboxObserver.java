package io.outbox.jdbc.internal.observability;

import io.outbox.Header;
import io.outbox.jdbc.OutboxObserver;
import io.outbox.sink.OutboxRecord;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** All observers of one outbox, as one. */
public final class CompositeOutboxObserver implements OutboxObserver {
    private static final Logger log = LoggerFactory.getLogger(CompositeOutboxObserver.class);

    private final RateLimiter logLimiter = new RateLimiter(1, Duration.ofMinutes(10), System::nanoTime);
    private final List<OutboxObserver> observers = new CopyOnWriteArrayList<>();

    public void add(OutboxObserver observer) {
        observers.add(observer);
    }

    /** Lets the caller skip work that is only for observers. */
    public boolean isEmpty() {
        return observers.isEmpty();
    }

    @Override
    public void onPublish(String topic, List<Header> headers) {
        for (OutboxObserver observer : observers) {
            observer.onPublish(topic, headers);
        }
    }

    @Override
    public void onPublished(String subscription, int events) {
        notifyEach(observer -> observer.onPublished(subscription, events));
    }

    @Override
    public void onRound(String subscription, int delivered, int failed, Duration time) {
        notifyEach(observer -> observer.onRound(subscription, delivered, failed, time));
    }

    @Override
    public void onDeliveryDelay(String subscription, Duration delay) {
        notifyEach(observer -> observer.onDeliveryDelay(subscription, delay));
    }

    @Override
    public void invokeListener(String subscription, List<OutboxRecord> records, ListenerInvocation call)
            throws Exception {
        ListenerInvocation surrounded = call;
        for (OutboxObserver observer : observers) {
            ListenerInvocation inner = surrounded;
            surrounded = () -> observer.invokeListener(subscription, records, inner);
        }
        surrounded.run();
    }

    /** The work has committed, so an observer's exception must not make it look failed. */
    private void notifyEach(Consumer<OutboxObserver> notification) {
        for (OutboxObserver observer : observers) {
            try {
                notification.accept(observer);
            } catch (Throwable failure) {
                log.atLevel(logLimiter.tryAcquire() ? Level.WARN : Level.DEBUG)
                        .setCause(failure)
                        .log("The observer {} has failed.", observer.getClass().getName());
            }
        }
    }
}
