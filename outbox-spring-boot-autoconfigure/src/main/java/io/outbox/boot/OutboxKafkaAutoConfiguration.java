package io.outbox.boot;

import io.outbox.jdbc.Outbox;
import io.outbox.kafka.KafkaSink;
import io.outbox.sink.OutboxSink;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.kafka.autoconfigure.DefaultKafkaProducerFactoryCustomizer;
import org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails;
import org.springframework.boot.kafka.autoconfigure.KafkaProperties;
import org.springframework.boot.kafka.autoconfigure.SslBundleSslEngineFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.util.StringUtils;

/** Configures the Kafka sink with the connection properties of the application's producers. */
@AutoConfiguration(afterName = "org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration")
@ConditionalOnClass({Outbox.class, KafkaSink.class, KafkaProperties.class})
@ConditionalOnBooleanProperty(name = "outbox.enabled", matchIfMissing = true)
@ConditionalOnMissingBean(OutboxSink.class)
@EnableConfigurationProperties({OutboxProperties.class, KafkaProperties.class})
public final class OutboxKafkaAutoConfiguration {

    @Bean
    @Conditional(OnBrokerCondition.OnKafka.class)
    KafkaSink outboxKafkaSink(
            OutboxProperties properties,
            KafkaProperties kafka,
            ObjectProvider<KafkaConnectionDetails> connection,
            ObjectProvider<DefaultKafkaProducerFactoryCustomizer> customizers) {
        Map<String, Object> inherited = getInheritedProperties(kafka, connection.getIfAvailable(), customizers);
        return KafkaSink.create(inherited, properties.kafka());
    }

    /** Returns the properties that Boot's producer factory has, even if the application replaces that bean. */
    @SuppressWarnings("removal") // The replacement, KafkaConfigBuilder, does not exist before Boot 4.2.
    private static Map<String, Object> getInheritedProperties(
            KafkaProperties kafka,
            @Nullable KafkaConnectionDetails connection,
            ObjectProvider<DefaultKafkaProducerFactoryCustomizer> customizers) {
        Map<String, Object> properties = new HashMap<>(kafka.buildProducerProperties());
        if (connection != null) {
            KafkaConnectionDetails.Configuration producer = connection.getProducer();
            properties.put("bootstrap.servers", producer.getBootstrapServers());
            if (StringUtils.hasLength(producer.getSecurityProtocol())) {
                properties.put("security.protocol", producer.getSecurityProtocol());
            }
            if (producer.getSslBundle() != null) {
                properties.put("ssl.engine.factory.class", SslBundleSslEngineFactory.class);
                properties.put(SslBundle.class.getName(), producer.getSslBundle());
            }
        }
        // This factory only collects the customizers' changes, and never creates a producer.
        var factory = new DefaultKafkaProducerFactory<Object, Object>(properties);
        Optional.ofNullable(kafka.getProducer().getTransactionIdPrefix()).ifPresent(factory::setTransactionIdPrefix);
        customizers.orderedStream().forEach(customizer -> customizer.customize(factory));
        return factory.getConfigurationProperties();
    }
}
