package io.outbox.boot;

import io.outbox.jdbc.Outbox;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;

/** Attaches the outbox to every transaction manager bean. Boot adds execution listeners only to those it creates. */
final class TransactionManagerBeanPostProcessor implements BeanPostProcessor, PriorityOrdered {

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager manager) {
            Outbox.attach(manager);
        }
        return bean;
    }

    /** Runs before another post-processor can wrap the manager in a proxy. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
