package io.outbox.test;

import com.rabbitmq.client.ConnectionFactory;
import io.outbox.rabbitmq.RabbitMqSettings;
import io.outbox.rabbitmq.RabbitMqSink;
import io.outbox.sink.OutboxSink;
import io.outbox.testservers.RabbitMqServer;
import io.outbox.testservers.TcpProxy;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf(value = RabbitMqServer.IS_INSTALLED, disabledReason = "rabbitmq-server is not installed")
class RabbitMqSinkContractTest extends OutboxSinkContract {

    private final RabbitMqServer server = RabbitMqServer.shared();

    @AutoClose
    private final TcpProxy proxy = TcpProxy.to(server.port());

    @Override
    protected OutboxSink createSink() {
        ConnectionFactory factory = server.createConnectionFactory();
        factory.setPort(proxy.port());
        return RabbitMqSink.create(factory, RabbitMqSettings.DEFAULTS);
    }

    @Override
    protected String createTopic() {
        return server.createQueue(Map.of("x-queue-type", "quorum"));
    }

    @Override
    protected List<ReceivedMessage> readMessages(String topic) {
        return server.drainQueue(topic).stream()
                .map(message -> new ReceivedMessage(message.getProps().getMessageId(), message.getBody()))
                .toList();
    }

    @Override
    protected byte[] createRejectedPayload() {
        return new byte[RabbitMqServer.MAX_MESSAGE_BYTES + 1];
    }

    @Override
    protected String getBlockedTopic() {
        return "missing-queue";
    }

    @Override
    protected AutoCloseable suspendDestination() {
        proxy.stall();
        return proxy::resume;
    }
}
