package io.outbox.capture.internal.router;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.OutboxException;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.ColumnType;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.jdbc.spi.SerializedEvent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.io.Resource;

class ConnectorFilesTest {

    private static final String FLAT = """
            {"connector.class": "io.debezium.connector.postgresql.PostgresConnector", "tasks.max": 1,
             "database.password": "${file:/secrets:hunter2}", "topic.prefix": "library", "table.include.list": "public.loans",
             "transforms": "route", "transforms.route.type": "io.debezium.transforms.outbox.EventRouter",
             "transforms.route.route.topic.replacement": "${routedByValue}.events", "tombstones.on.delete": false}
            """;
    private static final String PROPERTIES = """
            # Loans
            connector.class = io.debezium.connector.postgresql.PostgresConnector
            topic.prefix: library
            table.include.list=public.loans,\\
                public.other
            transforms=route
            transforms.route.type=io.debezium.transforms.outbox.EventRouter
            transforms.route.route.topic.replacement=${routedByValue}.events
            """;
    private static final String WORKER = """
            bootstrap.servers=kafka:9092
            key.converter=org.apache.kafka.connect.json.JsonConverter
            key.converter.schemas.enable=false
            value.converter=org.apache.kafka.connect.storage.StringConverter
            """;
    private static final Table LOANS = new Table(
            new TableName("public", "loans"),
            Stream.of("id", "aggregatetype", "aggregateid", "payload")
                    .map(name -> new Column(name, ColumnType.TEXT, false, "text", "text", -1, false, null, null))
                    .toList(),
            List.of("id"));

    static Stream<String> listFileFormats() {
        return Stream.of(
                FLAT,
                "{\"name\": \"loans\", \"config\": " + FLAT + ", \"tasks\": []}",
                "\uFEFF\r\n" + FLAT.replace("\n", "\r\n"),
                PROPERTIES,
                "\uFEFF" + PROPERTIES.replace("\n", "\r\n").replace("route\r", "route \r"));
    }

    @ParameterizedTest
    @MethodSource("listFileFormats")
    void everyFileFormatProducesSameEvent(String file) {
        assertThat(convertEvent(file, WORKER)).isEqualTo("book.events \"42\" lent");
    }

    @Test
    void aConverterTakesItsOptionsFromTheFileThatNamesIt() {
        assertThat(convertEvent(PROPERTIES + "key.converter.schemas.enable=true", WORKER))
                .isEqualTo("book.events \"42\" lent");
        assertThat(convertEvent(PROPERTIES + "key.converter=org.apache.kafka.connect.json.JsonConverter", WORKER))
                .isEqualTo("book.events {\"schema\":{\"type\":\"string\",\"optional\":false},\"payload\":\"42\"} lent");
    }

    @Test
    void missingConverterIsRejected() {
        assertThatThrownBy(() -> DebeziumConnectorConfig.read(createFile(FLAT), null))
                .hasMessageContainingAll("key.converter", "outbox.router.worker");
        assertThatThrownBy(() -> convertEvent(FLAT, WORKER.replace("value.converter", "#")))
                .hasMessageContaining("value.converter is not in");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '=', textBlock = """
            value.converter = io.confluent.connect.avro.AvroConverter
            transforms.route.type = org.apache.kafka.connect.transforms.RegexRouter
            transforms.route.table.field.event.paylod = body
            transforms.route.table.fields.additional.placement = type:footer
            transforms.route.table.expand.json.payload = yes
            transforms.route.route.topic.regex = (
            transforms.route.route.topic.replacement = ${other}
            transforms.route.route.by.field = ${env:FIELD}
            column.mask.with.5.chars = public.loans.payload
            column.exclude.list = public.loans.payload
            converters = isbn
            producer.override.partitioner.class = com.example.Partitioner
            time.precision.mode = isostring
            snapshot.mode = always
            skipped.operations = c
            connector.class = io.debezium.connector.mongodb.MongoDbConnector
            """)
    void anOptionThatWouldChangeTheOutputIsRefusedByName(String name, String value) {
        assertThatThrownBy(() -> convertEvent(PROPERTIES + name + "=" + value, WORKER))
                .isInstanceOf(OutboxException.class)
                .hasMessageStartingWith(name + " in ");
    }

    @Test
    void aFileThatCannotBeReadIsNamedAndNeverQuoted(@TempDir Path directory) throws IOException {
        Resource fenced = new FileSystemResource(Files.writeString(directory.resolve("a.json"), "```json\n" + FLAT));
        assertThatThrownBy(() -> DebeziumConnectorConfig.read(fenced, null))
                .hasMessageContaining("not valid JSON at line 1");
        assertThatThrownBy(() -> convertEvent("\n", WORKER)).hasMessageContaining("it is empty");
        assertThatThrownBy(() -> convertEvent(PROPERTIES + "topic.prefix=\"a\"", WORKER))
                .hasMessageContaining("is in quotes");
        assertThatThrownBy(() -> convertEvent(FLAT.replace("\"${file:/secrets:hunter2}\"", "hunter2"), WORKER))
                .hasMessageContaining("line 2")
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
        assertThatThrownBy(() -> DebeziumConnectorConfig.read(new ByteArrayResource(FLAT.getBytes(UTF_16)), null))
                .hasMessageContaining("UTF-8");
        assertThatThrownBy(() -> DebeziumConnectorConfig.read(new FileSystemResource("absent.json"), null))
                .hasMessageContainingAll("absent.json", "does not exist");
        assertThatThrownBy(() -> convertEvent(" ".repeat(2 << 20), WORKER)).hasMessageContaining("1 MiB");
    }

    private static String convertEvent(String connectorFile, String workerFile) {
        DebeziumConnectorConfig connector =
                DebeziumConnectorConfig.read(createFile(connectorFile), createFile(workerFile));
        assertThat(connector.includesTable(LOANS.name())).isTrue();
        SerializedEvent event = new OutboxRowConverter(connector, LOANS)
                .convertRow(Map.of("id", "1", "aggregatetype", "book", "aggregateid", "42", "payload", "lent"), "0");
        return event.topic() + " " + new String(event.key(), UTF_8) + " " + new String(event.payload(), UTF_8);
    }

    private static Resource createFile(String text) {
        return new ByteArrayResource(text.getBytes(UTF_8));
    }
}
