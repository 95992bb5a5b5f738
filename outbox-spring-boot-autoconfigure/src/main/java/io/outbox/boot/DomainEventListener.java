package io.outbox.boot;

import io.outbox.OutboxEvent;
import io.outbox.OutboxException;
import io.outbox.OutboxPublisher;
import io.outbox.PublishToOutbox;
import io.outbox.jdbc.Outbox;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.function.SingletonSupplier;

/** Publishes each application event whose class has {@link PublishToOutbox}, in the transaction that raised it. */
final class DomainEventListener implements ApplicationListener<ApplicationEvent>, Ordered {

    private static final ClassValue<Boolean> IS_DOMAIN_EVENT = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> eventClass) {
            return AnnotationUtils.findAnnotation(eventClass, PublishToOutbox.class) != null;
        }
    };

    // Resolved on the first domain event, because the context creates its listeners before it may create an outbox.
    private final Supplier<Collection<Outbox>> outboxes;
    private final Supplier<Optional<Outbox>> primaryOutbox;
    private final Supplier<Optional<OutboxPublisher>> publisherBean;

    DomainEventListener(BeanFactory beanFactory) {
        outboxes = SingletonSupplier.of(
                () -> beanFactory.getBean(OutboxRegistry.class).getOutboxes().values());
        primaryOutbox = SingletonSupplier.of(() ->
                Optional.ofNullable(beanFactory.getBeanProvider(Outbox.class).getIfUnique()));
        publisherBean = SingletonSupplier.of(() -> Optional.ofNullable(
                beanFactory.getBeanProvider(OutboxPublisher.class).getIfUnique()));
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        Object domainEvent = event instanceof PayloadApplicationEvent<?> wrapper ? wrapper.getPayload() : event;
        if (IS_DOMAIN_EVENT.get(domainEvent.getClass())) {
            selectPublisher(domainEvent).publish(OutboxEvent.of(domainEvent));
        }
    }

    private OutboxPublisher selectPublisher(Object domainEvent) {
        Optional<Outbox> primary = primaryOutbox.get();
        if (primary.filter(Outbox::isTransactionActive).isEmpty()) {
            for (Outbox outbox : outboxes.get()) {
                if (outbox.isTransactionActive()) {
                    return outbox.publisher();
                }
            }
        }
        // The application's bean may decorate the primary publisher. With no usable transaction, it reports the cause.
        return publisherBean
                .get()
                .or(() -> primary.map(Outbox::publisher))
                .orElseThrow(
                        () -> new OutboxException(
                                "Cannot publish " + domainEvent.getClass().getName()
                                        + ": there is no transaction on the DataSource of any outbox. Raise it in a @Transactional method."));
    }

    /** Keeps the call on the thread of the transaction, even if the multicaster has an executor. */
    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    /** An event must precede those that the application's other listeners raise in response to it. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
