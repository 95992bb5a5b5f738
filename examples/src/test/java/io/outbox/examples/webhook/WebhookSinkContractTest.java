package io.outbox.examples.webhook;

import com.sun.net.httpserver.HttpServer;
import io.outbox.sink.OutboxSink;
import io.outbox.test.OutboxSinkContract;
import io.outbox.testservers.TcpProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;

class WebhookSinkContractTest extends OutboxSinkContract {
    private static final int MAX_PAYLOAD_BYTES = 1000;

    private final List<ReceivedMessage> messages = new CopyOnWriteArrayList<>();
    private final HttpServer receiver =
            HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final TcpProxy proxy = TcpProxy.to(receiver.getAddress().getPort());

    WebhookSinkContractTest() throws IOException {
        receiver.start();
    }

    @AfterEach
    void stopReceiver() {
        proxy.close();
        receiver.stop(0);
    }

    @Override
    protected OutboxSink createSink() {
        return new WebhookSink(URI.create("http://127.0.0.1:" + proxy.port()));
    }

    @Override
    protected String createTopic() {
        receiver.createContext("/orders", exchange -> {
            byte[] payload = exchange.getRequestBody().readAllBytes();
            boolean accepted = payload.length <= MAX_PAYLOAD_BYTES;
            if (accepted) {
                messages.add(new ReceivedMessage(exchange.getRequestHeaders().getFirst("Idempotency-Key"), payload));
            }
            exchange.sendResponseHeaders(accepted ? 204 : 413, -1);
            exchange.close();
        });
        return "orders";
    }

    @Override
    protected List<ReceivedMessage> readMessages(String topic) {
        return messages;
    }

    @Override
    protected byte[] createRejectedPayload() {
        return new byte[MAX_PAYLOAD_BYTES + 1];
    }

    @Override
    protected String getBlockedTopic() {
        return "missing";
    }

    @Override
    protected AutoCloseable suspendDestination() {
        proxy.stall();
        return proxy::resume;
    }
}
