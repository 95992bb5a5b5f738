package io.outbox.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.outbox.capture.Capture;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.boot.test.context.FilteredClassLoader;
import tools.jackson.databind.json.JsonMapper;

class CaptureTest {

    private final ApplicationFixture app = new ApplicationFixture();

    @Test
    void capturesATableThatTheApplicationsMigrationsCreateEvenWithLazyBeans() {
        String topic = app.topic + ".public.account";
        app.kafka.createTopic(topic, 1);
        app.createJdbcRunner()
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                .withPropertyValues(
                        "outbox.capture.tables=public.account",
                        "outbox.capture.topic-prefix=" + app.topic,
                        "outbox.capture.operations=insert, delete",
                        "outbox.capture.tombstones=false")
                .run(context -> {
                    assertThat(context).hasNotFailed();
                    app.database.execute(
                            "INSERT INTO account VALUES (1, 5); UPDATE account SET balance = 6; DELETE FROM account");

                    await().atMost(ApplicationFixture.TIMEOUT)
                            .untilAsserted(() -> assertThat(app.kafka.readAll(topic))
                                    .map(record -> new String(record.key(), UTF_8)
                                            + JsonMapper.shared()
                                                    .readTree(record.value())
                                                    .get("op"))
                                    .containsExactly("{\"id\":1}\"c\"", "{\"id\":1}\"d\""));
                });
    }

    @Test
    void defaultsEqualTriggerSettingsDefaults() {
        CaptureProperties defaults = new Binder(new MapConfigurationPropertySource(Map.of()))
                .bindOrCreate("outbox.capture", CaptureProperties.class);

        assertThat(CaptureFactory.toTriggerSettings(defaults)).isEqualTo(TriggerSettings.DEFAULTS);
    }

    @Test
    void captureSettingsWithoutDependencyFailStartUp() {
        app.createJdbcRunner()
                .withClassLoader(new FilteredClassLoader(Capture.class))
                .withPropertyValues("outbox.capture.tables=public.account")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("io.outbox:outbox-capture"));
    }

    @Test
    void missingTableFailsStartUp() {
        app.createJdbcRunner()
                .withPropertyValues("outbox.capture.tables=account")
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("outbox.capture.tables", "public.account"));
    }

    @Test
    void routerReadsConvertersFromWorkerFile(@TempDir Path directory) throws IOException {
        Path connector = Files.writeString(directory.resolve("connector.json"), """
                {"name": "shop", "config": {
                    "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
                    "database.server.name": "shop",
                    "table.whitelist": "shop.outboxevent",
                    "transforms": "outbox",
                    "transforms.outbox.type": "io.debezium.transforms.outbox.EventRouter",
                    "transforms.outbox.route.topic.replacement": "${routedByValue}",
                    "transforms.outbox.table.fields.additional.placement": "aggregateid:envelope:id"}}
                """);
        Path worker = Files.writeString(directory.resolve("worker.properties"), """
                key.converter=org.apache.kafka.connect.storage.StringConverter
                value.converter=org.apache.kafka.connect.storage.StringConverter
                """);
        app.database.execute(
                "CREATE SCHEMA shop; CREATE TABLE shop.outboxevent (id int, aggregatetype text, aggregateid text, payload jsonb)");
        var runner = app.createJdbcRunner()
                .withPropertyValues("outbox.router.connector=" + connector, "outbox.router.worker=file:" + worker);

        // The first half of a cut-over: rows are recorded, and nothing is sent yet.
        runner.withPropertyValues("outbox.relay.enabled=false").run(context -> {
            app.database.execute("INSERT INTO shop.outboxevent VALUES (7, '" + app.topic
                    + "', '42', '{}'); DELETE FROM shop.outboxevent");
            await().atMost(ApplicationFixture.TIMEOUT)
                    .until(() -> ApplicationFixture.getBrokerBacklog(context).queued() == 1);
            assertThat(app.kafka.readAll(app.topic)).isEmpty();
        });
        runner.run(_ -> await().atMost(ApplicationFixture.TIMEOUT)
                .untilAsserted(() -> assertThat(app.kafka.readAll(app.topic))
                        .map(record -> new String(record.key(), UTF_8) + " " + new String(record.value(), UTF_8) + " "
                                + new String(record.headers().lastHeader("id").value(), UTF_8))
                        .containsExactly("42 Struct{payload={},id=42} 7")));
    }

    @Test
    void pollsAnotherDatabase() {
        Database other = TestDatabases.newDatabase();
        other.execute(
                "CREATE TABLE item (id int PRIMARY KEY, state text); INSERT INTO item VALUES (1, 'NEW'), (2, 'DRAFT')");
        String topic = app.topic + ".public.item";
        app.kafka.createTopic(topic, 1);
        app.createJdbcRunner()
                .withPropertyValues("outbox.capture.topic-prefix=" + app.topic)
                .withPropertyValues(Stream.of(
                                "table=public.item",
                                "method=flag",
                                "column=state",
                                "pending=NEW",
                                "done=SENT",
                                "url=" + other.url(),
                                "username=" + other.user(),
                                "password=" + other.password())
                        .map(setting -> "outbox.capture.poll.old-shop." + setting)
                        .toArray(String[]::new))
                .run(_ -> await().atMost(ApplicationFixture.TIMEOUT)
                        .untilAsserted(() -> assertThat(app.kafka.readAll(topic))
                                .map(record -> new String(record.key(), UTF_8))
                                .containsExactly("{\"id\":1}")));
    }
}
