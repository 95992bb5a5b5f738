package io.outbox.integration;

import static io.outbox.integration.TestApplication.TIMEOUT;
import static java.net.http.HttpRequest.BodyPublishers.noBody;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.tracing.Tracer;
import io.outbox.OutboxEvent;
import io.outbox.OutboxListener;
import io.outbox.OutboxPublisher;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

class TracingTest {
    private static final Map<String, String> traces = new ConcurrentHashMap<>();
    private static final CompletableFuture<String> batchTrace = new CompletableFuture<>();
    private static ConfigurableApplicationContext context;

    @BeforeAll
    static void start() {
        KafkaCluster.shared().createTopic("traced", 1);
        KafkaCluster.shared().createTopic("own-trace", 1);
        context = TestApplication.start(
                Shop.class,
                TestApplication.getDataSourceSettings(TestDatabases.newDatabase()),
                "spring.main.web-application-type=servlet",
                "spring.kafka.bootstrap-servers=" + KafkaCluster.shared().bootstrapServers(),
                "spring.threads.virtual.enabled=true",
                "spring.kafka.consumer.auto-offset-reset=earliest",
                "spring.kafka.listener.observation-enabled=true",
                "outbox.local-topics=invoices,reports");
    }

    @AfterAll
    static void stop() {
        context.close();
    }

    @Test
    void tracePropagatesToKafkaConsumerAndChainedListeners() throws Exception {
        TestHttpClient web = new TestHttpClient(context);
        for (String order : List.of("a", "b")) {
            var request = web.createRequest("/orders/" + order).header("traceparent", createTraceparent(order));
            assertThat(web.send(request.POST(noBody())).statusCode()).isEqualTo(200);
        }

        await().atMost(TIMEOUT).until(() -> traces.size() == 6);
        assertThat(traces)
                .allSatisfy((location, trace) -> assertThat(trace)
                        .as(location)
                        .isEqualTo(location.substring(0, 1).repeat(32)));
    }

    @Test
    void explicitTraceHeaderIsPreserved() {
        OutboxEvent event = OutboxEvent.to("own-trace").header("traceparent", createTraceparent("c"));
        context.getBean(TransactionTemplate.class)
                .executeWithoutResult(
                        _ -> context.getBean(OutboxPublisher.class).publish(event));

        var records =
                await().atMost(TIMEOUT).until(() -> KafkaCluster.shared().readAll("own-trace"), all -> !all.isEmpty());
        assertThat(records.getFirst().headers().headers("traceparent"))
                .singleElement()
                .satisfies(header -> assertThat(header.value()).asString().isEqualTo(createTraceparent("c")));
    }

    @Test
    void batchFromOneTraceContinuesThatTrace() throws Exception {
        TestHttpClient web = new TestHttpClient(context);
        var request = web.createRequest("/reports").header("traceparent", createTraceparent("d"));

        assertThat(web.send(request.POST(noBody())).statusCode()).isEqualTo(200);

        assertThat(batchTrace).succeedsWithin(TIMEOUT).isEqualTo("3 events in " + "d".repeat(32));
    }

    private static String createTraceparent(String digit) {
        return "00-" + digit.repeat(32) + "-" + "1".repeat(16) + "-01";
    }

    @RestController
    static class Shop {
        private final OutboxPublisher outbox;
        private final Tracer tracer;

        Shop(OutboxPublisher outbox, Tracer tracer) {
            this.outbox = outbox;
            this.tracer = tracer;
        }

        @PostMapping("/orders/{id}")
        @Transactional
        void placeOrder(@PathVariable String id) {
            outbox.publish("traced", id, id);
        }

        @PostMapping("/reports")
        @Transactional
        void requestReports() {
            List.of("1", "2", "3").forEach(report -> outbox.publish("reports", "key", report));
        }

        @OutboxListener(topic = "reports", group = "archive")
        void archiveReports(List<String> reports) {
            batchTrace.complete(reports.size() + " events in "
                    + tracer.currentSpan().context().traceId());
        }

        @KafkaListener(topics = "traced", groupId = "shipping")
        void ship(String id) {
            recordTraceId(id + " in Kafka");
        }

        @OutboxListener(topic = "traced", group = "billing")
        void bill(String id) {
            recordTraceId(id + " in the listener");
            outbox.publish("invoices", id, id);
        }

        @OutboxListener(topic = "invoices", group = "mail")
        void mail(String id) {
            recordTraceId(id + " in the next listener");
        }

        private void recordTraceId(String location) {
            traces.put(location, tracer.currentSpan().context().traceId());
        }
    }
}
