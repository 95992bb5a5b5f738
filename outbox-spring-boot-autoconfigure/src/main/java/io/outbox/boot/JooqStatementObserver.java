package io.outbox.boot;

import io.outbox.jdbc.Outbox;
import java.sql.Connection;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jooq.Configuration;
import org.jooq.DSLContext;
import org.jooq.ExecuteContext;
import org.jooq.ExecuteListener;
import org.jooq.ExecuteListenerProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Reports jOOQ's statements to the outbox. A provider bean would reach only the configuration that Boot creates. */
final class JooqStatementObserver implements BeanPostProcessor {

    private static final ExecuteListener LISTENER = ExecuteListener.onExecuteStart(
                    context -> reportStatements(context, Outbox::beforeStatement))
            .onExecuteEnd(context -> reportStatements(context, Outbox::afterStatement));

    private static final ExecuteListenerProvider PROVIDER = () -> LISTENER;

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if ((bean instanceof DSLContext dsl ? dsl.configuration() : bean) instanceof Configuration configuration
                && Stream.of(configuration.executeListenerProviders()).noneMatch(PROVIDER::equals)) {
            configuration.setAppending(PROVIDER);
        }
        return bean;
    }

    private static void reportStatements(ExecuteContext context, BiConsumer<Connection, String> observer) {
        for (String sql : context.batchSQL()) {
            if (sql != null) {
                observer.accept(context.connection(), sql);
            }
        }
    }
}
