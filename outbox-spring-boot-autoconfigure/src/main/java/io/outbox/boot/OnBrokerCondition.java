package io.outbox.boot;

import io.outbox.OutboxException;
import io.outbox.boot.OutboxProperties.Broker;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/**
 * Matches if a broker is the selected one. It belongs on bean methods, so that an application with its own sink gets no
 * error about an ambiguous selection.
 */
abstract class OnBrokerCondition implements Condition {

    private final Broker broker;

    OnBrokerCondition(Broker broker) {
        this.broker = broker;
    }

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        return selectBroker(context) == broker;
    }

    private static Broker selectBroker(ConditionContext context) {
        Environment environment = context.getEnvironment();
        var configured = Binder.get(environment).bind("outbox.broker", Broker.class);
        if (configured.isBound()) {
            return configured.get();
        }
        ClassLoader loader = context.getClassLoader();
        if (!ClassUtils.isPresent("io.outbox.rabbitmq.RabbitMqSink", loader)) {
            return Broker.KAFKA;
        }
        if (!ClassUtils.isPresent("io.outbox.kafka.KafkaSink", loader)
                || !ClassUtils.isPresent("org.springframework.boot.kafka.autoconfigure.KafkaProperties", loader)) {
            return Broker.RABBITMQ;
        }
        boolean kafkaConfigured =
                hasProperties(environment, "spring.kafka") || hasProperties(environment, "outbox.kafka");
        if (hasProperties(environment, "outbox.rabbitmq")
                || (hasProperties(environment, "spring.rabbitmq") && !kafkaConfigured)) {
            throw new OutboxException(
                    "Both the Kafka and the RabbitMQ sink are on the class path, and RabbitMQ is configured."
                            + " Set outbox.broker to kafka or rabbitmq.");
        }
        return Broker.KAFKA;
    }

    private static boolean hasProperties(Environment environment, String prefix) {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source.containsDescendantOf(ConfigurationPropertyName.of(prefix))
                    == ConfigurationPropertyState.PRESENT) {
                return true;
            }
        }
        return false;
    }

    static final class OnKafka extends OnBrokerCondition {
        OnKafka() {
            super(Broker.KAFKA);
        }
    }

    static final class OnRabbitMq extends OnBrokerCondition {
        OnRabbitMq() {
            super(Broker.RABBITMQ);
        }
    }
}
