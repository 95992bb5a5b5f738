package io.outbox.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.kafka.KafkaSink;
import io.outbox.rabbitmq.RabbitMqSink;
import io.outbox.sink.OutboxSink;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Sinks connect lazily, so only the last test needs servers. */
class BrokerSelectionTest {

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(OutboxKafkaAutoConfiguration.class, OutboxRabbitMqAutoConfiguration.class))
            .withBean(CachingConnectionFactory.class, () -> new CachingConnectionFactory("localhost"));

    @ParameterizedTest
    @CsvSource({
        "outbox.name=shop, KafkaSink",
        "spring.kafka.client-id=shop spring.rabbitmq.username=shop, KafkaSink",
        "outbox.broker=kafka outbox.rabbitmq.exchange=events, KafkaSink",
        "outbox.broker=rabbitmq spring.kafka.client-id=shop, RabbitMqSink"
    })
    void kafkaIsSelectedUnlessRabbitMqIsRequested(String properties, String expectedSink) {
        runner.withPropertyValues(properties.split(" "))
                .run(context -> assertThat(
                                context.getBean(OutboxSink.class).getClass().getSimpleName())
                        .isEqualTo(expectedSink));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"spring.rabbitmq.username=shop", "outbox.rabbitmq.exchange=events spring.kafka.client-id=shop"})
    void ambiguousConfigurationFailsUnlessApplicationHasItsOwnSink(String properties) {
        ApplicationContextRunner ambiguous = runner.withPropertyValues(properties.split(" "));

        ambiguous.run(context ->
                assertThat(context).getFailure().hasMessageContaining("Set outbox.broker to kafka or rabbitmq"));
        ambiguous
                .withBean(OutboxSink.class, () -> (_, _) -> List.of())
                .run(context -> assertThat(context).hasSingleBean(OutboxSink.class));
    }

    @Test
    void rabbitMqIsSelectedIfKafkaIsAbsent() {
        runner.withClassLoader(new FilteredClassLoader(KafkaSink.class))
                .withPropertyValues("outbox.rabbitmq.max-message-size=2MB")
                .run(context -> assertThat(
                                context.getBean(RabbitMqSink.class).sizeLimit().bytes())
                        .isEqualTo(2 << 20));
    }

    @Test
    void requestedBrokerWithoutItsDependenciesFailsStartup() {
        new ApplicationFixture()
                .createJdbcRunner()
                .withClassLoader(new FilteredClassLoader(RabbitMqSink.class))
                .withPropertyValues("outbox.broker=rabbitmq")
                .run(context ->
                        assertThat(context).getFailure().hasMessageContaining("io.outbox:outbox-relay-rabbitmq"));
    }
}
