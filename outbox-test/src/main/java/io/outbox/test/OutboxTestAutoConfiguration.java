package io.outbox.test;

import io.outbox.jdbc.Outbox;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

/** Attaches each outbox to the tester on creation, if the test has {@link AutoConfigureOutbox} or uses H2. */
@AutoConfiguration
public final class OutboxTestAutoConfiguration {
    @Bean
    static OutboxTesterBeanPostProcessor outboxTesterBeanPostProcessor(ListableBeanFactory beans) {
        return new OutboxTesterBeanPostProcessor(
                new OutboxTester(), beans.getBeanNamesForType(EnabledMarker.class, false, false).length > 0);
    }

    @Bean
    OutboxTester outboxTester(OutboxTesterBeanPostProcessor postProcessor) {
        return postProcessor.tester();
    }

    /** A bean of this type indicates that the test has {@link AutoConfigureOutbox}. */
    static final class EnabledMarker {}

    record OutboxTesterBeanPostProcessor(OutboxTester tester, boolean requested)
            implements DestructionAwareBeanPostProcessor {
        @Override
        public boolean requiresDestruction(Object bean) {
            return bean instanceof Outbox;
        }

        /** A tenant's database can be gone once its outbox is removed. */
        @Override
        public void postProcessBeforeDestruction(Object bean, String name) {
            tester.detach((Outbox) bean);
        }

        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
            if (bean instanceof Outbox outbox
                    && (requested || outbox.manualRelay().isOnH2())) {
                tester.attach(outbox);
            }
            return bean;
        }
    }
}
