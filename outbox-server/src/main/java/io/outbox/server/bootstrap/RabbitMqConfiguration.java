package io.outbox.server.bootstrap;

import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.rabbitmq.autoconfigure.RabbitAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Applies {@code spring.rabbitmq.*} only on request, since an application's file may have it for another purpose. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = "outbox.broker", havingValue = "rabbitmq")
@Import(RabbitAutoConfiguration.class)
final class RabbitMqConfiguration {}
