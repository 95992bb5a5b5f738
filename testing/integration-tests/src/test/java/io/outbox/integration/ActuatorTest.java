package io.outbox.integration;

import static io.outbox.integration.TestApplication.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.outbox.OutboxAdmin;
import io.outbox.OutboxListener;
import io.outbox.OutboxPublisher;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TcpProxy;
import io.outbox.testservers.TestDatabases;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.support.TransactionTemplate;
import tools.jackson.databind.JsonNode;

class ActuatorTest {
    private static final KafkaCluster kafka = KafkaCluster.shared();
    private static ConfigurableApplicationContext context;
    private static TestHttpClient web;

    @BeforeAll
    static void startWithOneDeadEvent() {
        kafka.createTopic("watched", 1);
        context = start("spring.kafka.bootstrap-servers=" + kafka.proxiedBootstrapServers());
        web = new TestHttpClient(context);
        publish(context, "tickets", "bad");
        await().atMost(TIMEOUT).until(() -> scrapeMetric("outbox_dead", "desk:tickets") == 1);
    }

    @AfterAll
    static void stop() {
        context.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"alerts.yml", "dashboard.json"})
    void scrapeContainsEveryReferencedMetric(String file) throws Exception {
        Set<String> referencedMetrics = Pattern.compile("\\boutbox_\\w+")
                .matcher(Files.readString(Path.of("../../monitoring", file)))
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toSet());
        String scrape = web.get("/actuator/prometheus").body();

        assertThat(referencedMetrics)
                .hasSizeGreaterThan(5)
                .allSatisfy(metric -> assertThat(scrape)
                        .contains("\n" + metric + "{outbox=\"shop\""
                                + (metric.equals("outbox_failing_tasks") ? "}" : ",subscription=\"broker\"")));
    }

    @Test
    void brokerOutageIsReportedAndRecoversWithoutFailingProbes() throws Exception {
        TcpProxy network = kafka.proxy(0);
        network.stall();
        try {
            publish(context, "watched", "waits");
            await().atMost(TIMEOUT).until(() -> scrapeMetric("outbox_outage", "broker") == 1);
            await().atMost(TIMEOUT).until(() -> scrapeMetric("outbox_backlog", "broker") == 1);

            assertThat(scrapeMetric("outbox_oldest_age_seconds", "broker")).isPositive();
            JsonNode health = web.getJson("/actuator/health");
            assertThat(health.at("/status").asString()).isEqualTo("UP");
            assertThat(health.at("/components/outbox/status").asString()).isEqualTo("DEGRADED");
            assertThat(health.at("/components/outbox/details/shop/problems").toString())
                    .contains("broker is unavailable", "desk:tickets has dead events: 1");
            for (String probe : List.of("", "/outbox", "/liveness", "/readiness")) {
                assertThat(web.get("/actuator/health" + probe).statusCode()).isEqualTo(200);
            }
        } finally {
            network.resume();
        }
        await().atMost(TIMEOUT)
                .until(() ->
                        scrapeMetric("outbox_outage", "broker") == 0 && scrapeMetric("outbox_backlog", "broker") == 0);
        assertThat(scrapeMetric("outbox_delivered_total", "broker")).isEqualTo(1);
    }

    @Test
    void endpointIsReadOnlyByDefault() throws Exception {
        assertThat(web.getJson("/actuator/outbox").at("/shop/backlog/1/dead").asInt())
                .isEqualTo(1);
        assertThat(web.getJson("/actuator/outbox/shop/desk:tickets?dead=true")
                        .at("/events/0/error")
                        .asString())
                .contains("Simulated listener failure");

        assertThat(web.post("/actuator/outbox/shop/broker", "{\"action\": \"pause\"}")
                        .statusCode())
                .isEqualTo(405);
        assertThat(context.getBean(OutboxAdmin.class).backlog().getFirst().paused())
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"other/broker", "shop/other", "shop/broker?limit=0", "shop/broker?after=x"})
    void endpointRejectsInvalidRequest(String path) throws Exception {
        assertThat(web.get("/actuator/outbox/" + path).statusCode()).isEqualTo(400);
    }

    @Test
    void unrestrictedEndpointExecutesActions() throws Exception {
        try (var unrestrictedContext =
                start("management.endpoint.outbox.access=unrestricted", "outbox.relay.enabled=false")) {
            TestHttpClient client = new TestHttpClient(unrestrictedContext);
            OutboxAdmin admin = unrestrictedContext.getBean(OutboxAdmin.class);
            String path = "/actuator/outbox/shop/desk:tickets";
            String id = publish(unrestrictedContext, "tickets", "bad");
            await().atMost(TIMEOUT).until(() -> admin.backlog().getLast().dead() == 1);

            assertThat(client.post(path, "{\"action\": \"pause\"}").statusCode())
                    .isEqualTo(200);
            assertThat(client.post(path, "{\"action\": \"retry-dead\"}").body()).isEqualTo("{\"events\":1}");
            assertThat(admin.backlog().getLast().held()).isEqualTo(1);
            assertThat(client.post(path, "{\"action\": \"discard\"}").statusCode())
                    .isEqualTo(400);
            assertThat(client.post(path, "{\"action\": \"drop\"}").statusCode()).isEqualTo(400);
            assertThat(client.post(path, "{\"action\": \"discard\", \"id\": \"" + id + "\"}")
                            .statusCode())
                    .isEqualTo(200);

            assertThat(admin.backlog().getLast().held()).isZero();
            await().atMost(TIMEOUT)
                    .until(() -> client.getJson("/actuator/health/outbox")
                            .at("/status")
                            .asString()
                            .equals("UP"));
        }
    }

    private static ConfigurableApplicationContext start(String... additionalSettings) {
        List<String> settings = TestApplication.getDataSourceSettings(TestDatabases.newDatabase());
        settings.addAll(List.of(
                "spring.application.name=shop",
                "spring.main.web-application-type=servlet",
                "management.endpoints.web.exposure.include=*",
                "management.endpoint.health.show-details=always",
                "outbox.local-topics=tickets",
                "outbox.retry.max-attempts=1",
                "outbox.relay.takeover-time=6s"));
        return TestApplication.start(FailingListener.class, settings, additionalSettings);
    }

    private static String publish(ConfigurableApplicationContext context, String topic, String payload) {
        return context.getBean(TransactionTemplate.class)
                .execute(_ -> context.getBean(OutboxPublisher.class)
                        .publish(topic, "key", payload)
                        .toString());
    }

    private static double scrapeMetric(String metric, String subscription) throws Exception {
        String series = metric + "{outbox=\"shop\",subscription=\"" + subscription + "\"} ";
        return web.get("/actuator/prometheus")
                .body()
                .lines()
                .filter(line -> line.startsWith(series))
                .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
                .findFirst()
                .orElse(Double.NaN);
    }

    static class FailingListener {
        @OutboxListener(topic = "tickets", group = "desk")
        void on(String ticket) {
            throw new IllegalStateException("Simulated listener failure");
        }
    }
}
