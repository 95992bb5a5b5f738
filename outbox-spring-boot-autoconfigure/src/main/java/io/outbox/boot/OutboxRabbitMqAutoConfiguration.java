package io.outbox.boot;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.Address;
import io.outbox.OutboxException;
import io.outbox.jdbc.Outbox;
import io.outbox.rabbitmq.RabbitMqSettings;
import io.outbox.rabbitmq.RabbitMqSink;
import io.outbox.sink.OutboxSink;
import java.lang.reflect.Method;
import java.util.List;
import org.springframework.amqp.rabbit.connection.AbstractConnectionFactory;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.util.ReflectionUtils;

/**
 * Configures the RabbitMQ sink from Spring AMQP's connection factory, which has {@code spring.rabbitmq.*}, connection
 * details and customizers applied. It uses none of Boot's RabbitMQ types, whose package differs between 4.0 and 4.2.
 */
@AutoConfiguration
@ConditionalOnClass({Outbox.class, RabbitMqSink.class, AbstractConnectionFactory.class})
@ConditionalOnBooleanProperty(name = "outbox.enabled", matchIfMissing = true)
@ConditionalOnMissingBean(OutboxSink.class)
@EnableConfigurationProperties(OutboxProperties.class)
public final class OutboxRabbitMqAutoConfiguration {

    @Bean
    @Conditional(OnBrokerCondition.OnRabbitMq.class)
    RabbitMqSink outboxRabbitMqSink(OutboxProperties properties, ObjectProvider<ConnectionFactory> factories) {
        if (!(factories.getIfUnique() instanceof AbstractConnectionFactory factory)) {
            throw new OutboxException("The RabbitMQ sink requires a single or primary CachingConnectionFactory bean."
                    + " Add Spring Boot's RabbitMQ starter, or define a RabbitMqSink bean.");
        }
        OutboxProperties.RabbitMq rabbitMq = properties.rabbitmq();
        var settings = new RabbitMqSettings(
                requireNonNullElse(rabbitMq.exchange(), ""),
                rabbitMq.contentType(),
                rabbitMq.maxMessageSize().toBytes());
        return RabbitMqSink.create(factory.getRabbitConnectionFactory(), () -> getAddresses(factory), settings);
    }

    /** Spring AMQP exposes the addresses of a cluster only through a protected method. */
    private static List<Address> getAddresses(AbstractConnectionFactory factory) {
        Method getter = requireNonNull(ReflectionUtils.findMethod(AbstractConnectionFactory.class, "getAddresses"));
        ReflectionUtils.makeAccessible(getter);
        return ReflectionUtils.invokeMethod(getter, factory) instanceof List<?> addresses
                ? addresses.stream().map(Address.class::cast).toList()
                : List.of(new Address(factory.getHost(), factory.getPort()));
    }
}
