package io.outbox.examples.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.outbox.HeldEvent;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxPublisher;
import io.outbox.sink.OutboxSink;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.transaction.support.TransactionTemplate;

class WebhookSinkTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    @Test
    void sinkBeanReplacesKafkaAndPreservesGuarantees() throws IOException {
        List<String> received = new CopyOnWriteArrayList<>();
        AtomicInteger remainingFailures = new AtomicInteger(2);
        HttpServer receiver = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        receiver.createContext("/hooks/orders", exchange -> {
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            int status = remainingFailures.getAndDecrement() > 0 ? 503 : body.equals("bad") ? 422 : 204;
            if (status == 204) {
                received.add(body + " " + exchange.getRequestHeaders().getFirst("Idempotency-Key"));
            }
            exchange.sendResponseHeaders(status, -1);
            exchange.close();
        });
        receiver.start();
        URI base = URI.create("http://127.0.0.1:" + receiver.getAddress().getPort() + "/hooks");
        Database database = TestDatabases.newDatabase();
        try (var context = new SpringApplicationBuilder(Application.class)
                .initializers((GenericApplicationContext beans) ->
                        beans.registerBean(OutboxSink.class, () -> new WebhookSink(base)))
                .run(
                        "--spring.datasource.url=" + database.url(),
                        "--spring.datasource.username=" + database.user(),
                        "--spring.datasource.password=" + database.password(),
                        "--outbox.retry.max-attempts=1")) {
            OutboxPublisher outbox = context.getBean(OutboxPublisher.class);
            OutboxAdmin admin = context.getBean(OutboxAdmin.class);

            List<String> ids = context.getBean(TransactionTemplate.class)
                    .execute(_ -> List.of(
                            outbox.publish("orders", "a", "bad").toString(),
                            outbox.publish("orders", "a", "behind").toString(),
                            outbox.publish("orders", "b", "other").toString()));

            await().atMost(TIMEOUT)
                    .untilAsserted(() -> assertThat(
                                    admin.dead(OutboxAdmin.BROKER, null, 10).events())
                            .extracting(HeldEvent::error)
                            .containsExactly("HTTP 422"));
            await().atMost(TIMEOUT).until(() -> !received.isEmpty());
            assertThat(received).containsExactly("other " + ids.get(2));

            admin.discard(OutboxAdmin.BROKER, ids.getFirst());
            await().atMost(TIMEOUT)
                    .untilAsserted(
                            () -> assertThat(received).containsExactly("other " + ids.get(2), "behind " + ids.get(1)));
        } finally {
            receiver.stop(0);
        }
    }

    @EnableAutoConfiguration
    static class Application {}
}
