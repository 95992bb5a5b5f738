package io.outbox.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.capture.change.DecimalHandlingMode;
import io.outbox.capture.trigger.TruncateHandlingMode;
import io.outbox.testdebezium.Debezium;
import io.outbox.testdebezium.Message;
import io.outbox.testservers.Product;
import io.outbox.testservers.TestDatabases;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Real Debezium and the triggers watch the same table. Each difference that is expected here is in docs/capture.md. */
class DebeziumChangeEventsTest {

    private static final Map<String, String> JSON_WITHOUT_SCHEMAS = Map.of(
            "key.converter", "org.apache.kafka.connect.json.JsonConverter",
            "key.converter.schemas.enable", "false",
            "value.converter", "org.apache.kafka.connect.json.JsonConverter",
            "value.converter.schemas.enable", "false",
            "header.converter", "org.apache.kafka.connect.json.JsonConverter",
            "header.converter.schemas.enable", "false");

    @AutoClose
    private final CaptureFixture fixture = new CaptureFixture(Debezium.newDatabase());

    @ParameterizedTest
    @EnumSource
    void keysHeadersAndRowsAreTheSameBytes(DecimalHandlingMode decimals) {
        List<ColumnSample> samples = ColumnSample.listIdenticalSamples(TestDatabases.product()).stream()
                .filter(sample ->
                        decimals == DecimalHandlingMode.STRING || sample.type().matches("(numeric|decimal|money).*"))
                .toList();
        createTable(samples);
        fixture.execute(buildInsert(1, samples));

        try (Debezium debezium = startDebezium(Map.of(
                "snapshot.mode",
                "initial",
                "decimal.handling.mode",
                decimals.name().toLowerCase(Locale.ROOT)))) {
            fixture.startCapture(fixture.createSettings("sample").decimals(decimals));
            fixture.execute(
                    buildInsert(2, samples),
                    "INSERT INTO sample (id, part) VALUES (3, 'é')",
                    "UPDATE sample SET c0 = NULL WHERE id = 2",
                    "UPDATE sample SET id = 4 WHERE id = 1",
                    "DELETE FROM sample WHERE id = 2");
            debezium.awaitRecords(9);

            List<Message> debeziumOutput = debezium.messages(JSON_WITHOUT_SCHEMAS);
            assertThat(findDifferences(debeziumOutput.getFirst(), samples)).isEmpty();
            Map<String, List<String>> expected = new TreeMap<>();
            debeziumOutput.forEach(message -> addRecord(
                    expected,
                    message.topic(),
                    message.keyText(),
                    message.value(),
                    message.headers().stream()
                            .map(header -> header.name() + new String(header.value(), UTF_8))
                            .toList()));
            Map<String, List<String>> actual = new TreeMap<>();
            fixture.awaitEvents()
                    .forEach(event -> addRecord(
                            actual,
                            event.record().topic(),
                            event.key(),
                            event.record().payload(),
                            event.record().headers().stream()
                                    .filter(header -> !header.name().equals("id"))
                                    .map(header -> header.name() + new String(header.value(), UTF_8))
                                    .toList()));
            assertThat(actual).isEqualTo(expected);
        }
    }

    @Test
    void theDifferencesAreTheDocumentedOnes() {
        Map<ColumnSample, String> different = ColumnSample.listDifferentSamples(TestDatabases.product());
        List<ColumnSample> samples = List.copyOf(different.keySet());
        createTable(samples);

        try (Debezium debezium =
                startDebezium(Map.of("skipped.operations", "none", "decimal.handling.mode", "string"))) {
            fixture.startCapture(fixture.createSettings("sample")
                    .truncates(TruncateHandlingMode.EVENT)
                    .checkInterval(CaptureFixture.SHORT_INTERVAL));
            fixture.execute(buildInsert(1, samples));
            debezium.awaitRecords(1);
            Message insert = debezium.messages(JSON_WITHOUT_SCHEMAS).getFirst();
            assertThat(findDifferences(insert, samples)).isEqualTo(different);

            JsonNode debeziumOutput = JsonMapper.shared().readTree(insert.value());
            JsonNode outboxOutput = fixture.takeEvents().getFirst().value();
            assertThat(findMissingFields(outboxOutput, debeziumOutput)).containsExactly("ts_ns", "ts_us");
            assertThat(findMissingFields(outboxOutput.get("source"), debeziumOutput.get("source")))
                    .isEqualTo(
                            fixture.postgres
                                    ? Set.of("version", "sequence", "ts_ns", "lsn", "xmin", "origin", "origin_lsn")
                                    : Set.of(
                                            "version",
                                            "sequence",
                                            "ts_ns",
                                            "server_id",
                                            "gtid",
                                            "file",
                                            "pos",
                                            "row",
                                            "thread",
                                            "query"));
            assertThat(outboxOutput.get("source").properties())
                    .filteredOn(field -> !field.getKey().startsWith("ts_"))
                    .allSatisfy(field -> assertThat(field.getValue())
                            .isEqualTo(debeziumOutput.get("source").get(field.getKey())));

            fixture.execute("TRUNCATE sample");
            debezium.awaitRecords(2);
            Message truncate = debezium.messages(JSON_WITHOUT_SCHEMAS).getLast();
            CaptureFixture.waitUntil(
                    () -> assertThat(fixture.getReceivedEvents()).hasSize(1));
            assertThat(fixture.awaitEvents().getFirst().key()).isEqualTo(truncate.keyText());
            assertThat(extractRowsAndOperation(
                            fixture.awaitEvents().getFirst().record().payload()))
                    .isEqualTo(extractRowsAndOperation(truncate.value()));
        }
    }

    private Debezium startDebezium(Map<String, String> settings) {
        Map<String, String> all = new TreeMap<>(settings);
        all.putAll(Map.of(
                "topic.prefix",
                "cdc",
                "table.include.list",
                fixture.qualifyName("sample"),
                "extended.headers.enabled",
                "false"));
        return Debezium.start(fixture.database, all);
    }

    private void createTable(List<ColumnSample> samples) {
        if (TestDatabases.product() == Product.POSTGRESQL) {
            fixture.execute(
                    "CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE TYPE pair AS (a int, b text)");
        }
        fixture.execute(IntStream.range(0, samples.size())
                .mapToObj(i -> "c" + i + " " + samples.get(i).type())
                .collect(Collectors.joining(
                        ", ", "CREATE TABLE sample (id int, part varchar(9), ", ", PRIMARY KEY (part, id))")));
        if (fixture.postgres) {
            fixture.execute("ALTER TABLE sample REPLICA IDENTITY FULL");
        }
    }

    private static String buildInsert(int id, List<ColumnSample> samples) {
        return samples.stream()
                .map(ColumnSample::value)
                .collect(Collectors.joining(", ", "INSERT INTO sample VALUES (" + id + ", 'p', ", ")"));
    }

    /** For each column of the message's row in which ours differs, both values. */
    private Map<ColumnSample, String> findDifferences(Message message, List<ColumnSample> samples) {
        JsonNode debeziumOutput = JsonMapper.shared().readTree(message.value()).get("after");
        JsonNode outboxOutput = fixture.awaitEvents().stream()
                .filter(event -> message.keyText().equals(event.key()))
                .findFirst()
                .orElseThrow()
                .value()
                .get("after");
        return IntStream.range(0, samples.size())
                .filter(i -> !outboxOutput.path("c" + i).equals(debeziumOutput.path("c" + i)))
                .boxed()
                .collect(Collectors.toMap(
                        samples::get, i -> outboxOutput.get("c" + i) + " for " + debeziumOutput.get("c" + i)));
    }

    private static void addRecord(
            Map<String, List<String>> byKey, String topic, String key, byte[] value, List<String> headers) {
        byKey.computeIfAbsent(topic + key, _ -> new ArrayList<>())
                .add(headers + " " + (value == null ? null : extractRowsAndOperation(value)));
    }

    private static String extractRowsAndOperation(byte[] value) {
        String text = new String(value, UTF_8);
        return text.substring(0, text.lastIndexOf("\"source\":"))
                + JsonMapper.shared().readTree(value).get("op");
    }

    private static Set<String> findMissingFields(JsonNode outboxOutput, JsonNode debeziumOutput) {
        Set<String> names = new TreeSet<>(debeziumOutput.propertyNames());
        names.removeAll(outboxOutput.propertyNames());
        return names;
    }
}
