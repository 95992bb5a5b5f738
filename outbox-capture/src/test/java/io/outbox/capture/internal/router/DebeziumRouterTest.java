package io.outbox.capture.internal.router;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.outbox.OutboxException;
import io.outbox.capture.Capture;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.change.RowImageParser;
import io.outbox.capture.internal.mysql.MySqlCatalog;
import io.outbox.capture.internal.postgresql.PostgreSqlCatalog;
import io.outbox.capture.internal.trigger.TriggerRecordCodec;
import io.outbox.capture.router.RouterSettings;
import io.outbox.jdbc.Outbox;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.testdebezium.Debezium;
import io.outbox.testdebezium.Message;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.Resource;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.json.JsonMapper;

/** Real Debezium and our triggers record the same inserts. Both records are then routed under many options, and compared. */
class DebeziumRouterTest {

    private static final String STRING = "org.apache.kafka.connect.storage.StringConverter";
    private static final String JSON = "org.apache.kafka.connect.json.JsonConverter";

    /** These take effect in the connector itself, so each needs a run of its own. */
    private static final List<String> RUNS = List.of(
            "topic.prefix=plain",
            "topic.prefix=my-shop extended.headers.enabled=false decimal.handling.mode=string binary.handling.mode=base64"
                    + " time.precision.mode=connect schema.name.adjustment.mode=avro",
            "topic.prefix=third decimal.handling.mode=double binary.handling.mode=hex");

    private static final List<String> CONVERTERS = List.of(
            "@=" + STRING,
            "@=" + JSON,
            "@=" + JSON + " @.schemas.enable=false",
            "@=" + JSON + " @.schemas.enable=false @.decimal.format=NUMERIC @.replace.null.with.default=false",
            "@=io.debezium.converters.BinaryDataConverter @.delegate.converter.type=" + JSON
                    + " @.delegate.converter.type.schemas.enable=false",
            "@=org.apache.kafka.connect.converters.ByteArrayConverter");

    /** Start-up errors that are permitted although Debezium sends a record. */
    private static final String KNOWN_REJECTIONS =
            "(?s).*(the name of a Java class|cannot write the schema of its type).*";

    private static final Map<String, Debezium> DEBEZIUM = new LinkedHashMap<>();
    private static final Queue<OutboxRecord> RECEIVED_RECORDS = new ConcurrentLinkedQueue<>();
    private static final HikariDataSource POOL = new HikariDataSource();
    private static Outbox outbox;
    private static Table table;
    private static List<Map<String, Object>> rows;

    @BeforeAll
    static void recordRows() {
        Database database = Debezium.newDatabase();
        POOL.setJdbcUrl(database.url());
        POOL.setUsername(database.user());
        POOL.setPassword(database.password());
        JdbcTemplate jdbc = new JdbcTemplate(POOL);
        OutboxRows.createTable(jdbc);
        TableName name = new TableName(TestDatabases.isPostgreSql() ? "public" : database.name(), "outboxevent");
        Catalog catalog = TestDatabases.isPostgreSql() ? new PostgreSqlCatalog(jdbc) : new MySqlCatalog(jdbc, "mysql");
        table = catalog.describeTable(name).orElseThrow();
        // As in a cut-over, the connectors are running when Outbox creates its tables and triggers.
        RUNS.forEach(
                run -> DEBEZIUM.put(run, Debezium.start(database, parseOptions(run + " table.include.list=" + name))));
        outbox = Outbox.builder(POOL)
                .sink((records, _) -> {
                    RECEIVED_RECORDS.addAll(records);
                    return Collections.nCopies(records.size(), Outcome.DELIVERED);
                })
                .build();
        Capture.builder(outbox)
                .router(new RouterSettings(createFile(createEndToEndSettings()), null))
                .build()
                .start();

        int count = OutboxRows.insertRows(jdbc);
        DEBEZIUM.values().forEach(debezium -> debezium.awaitRecords(count));
        rows = jdbc.query(
                outbox.captureContext().qualifySchema("SELECT payload FROM io_outbox.outbox_event ORDER BY position"),
                (row, _) -> TriggerRecordCodec.readChange(
                                new OutboxRecord("1", "raw", null, row.getBytes(1), List.of(), null, null),
                                new RowImageParser(table))
                        .after());
        assertThat(rows).hasSize(count);
    }

    @AfterAll
    static void close() {
        DEBEZIUM.values().forEach(Debezium::close);
        outbox.close();
        POOL.close();
    }

    static Stream<String> listOptions() {
        Stream<String> general = Stream.of(
                "",
                "route.by.field=type route.topic.replacement=events.${routedByValue}.v1",
                "route.topic.regex=(ord)(.*) route.topic.replacement=$2-$1",
                "route.topic.regex=(?<routedByValue>.*) route.topic.replacement=all",
                "table.field.event.type=body table.op.invalid.behavior=fatal tracing.with.context.field.only=true tracing.operation.name=x",
                "table.field.event.timestamp=created",
                "table.field.event.timestamp=created3",
                "table.field.event.timestamp=zoned",
                "table.fields.additional.placement=type:header:eventType,aggregateid:envelope:id,part:partition,seq:header:id",
                "table.fields.additional.placement=type:envelope table.field.event.schema.version=required",
                "table.fields.additional.placement=type:header table.field.event.schema.version=required",
                "table.fields.additional.placement=absent:header",
                "table.fields.additional.placement=absent:header,type:header table.field.additional.missing=ignore",
                "table.fields.additional.placement=absent:envelope,type:header table.field.additional.missing=ignore",
                "table.fields.additional.placement=type:envelope route.tombstone.on.empty.payload=true table.field.event.payload=body");
        Stream<String> payloads = Stream.of("payload", "doc", "body", "data")
                .flatMap(column -> Stream.of(
                                "route.tombstone.on.empty.payload=true",
                                "table.expand.json.payload=true",
                                "table.expand.json.payload=true route.tombstone.on.empty.payload=true",
                                "table.expand.json.payload=true table.json.payload.null.behavior=optional_bytes",
                                "table.expand.json.payload=true table.json.payload.empty.array.behavior=optional_string",
                                "table.expand.json.payload=true table.fields.additional.placement=type:envelope:kind")
                        .map(options -> options + " table.field.event.payload=" + column));
        Stream<String> types = OutboxRows.COLUMNS.stream()
                .flatMap(column -> Stream.of(
                        "table.field.event.key=@ table.field.event.id=@ table.field.event.payload=@"
                                .replace("@", column),
                        "table.fields.additional.placement=@:header:h,@:envelope:e".replace("@", column)));
        return Stream.of(general, payloads, types).flatMap(options -> options);
    }

    @ParameterizedTest
    @MethodSource("listOptions")
    void givesTheSameBytesWithEveryConverter(String options) {
        String router = options.replaceAll("(^| )(?=\\w)", " transforms.outbox.");
        for (String run :
                options.matches(".*(amount|data|created|day|=id|envelope:id).*") ? RUNS : RUNS.subList(0, 1)) {
            for (String converter : CONVERTERS) {
                String keys = converter.contains("ByteArray") && !options.contains("key=data")
                        ? CONVERTERS.getFirst()
                        : converter;
                compareRecords(
                        run,
                        String.join(
                                " ",
                                router,
                                keys.replace("@", "key.converter"),
                                converter.replace("@", "value.converter")));
            }
        }
    }

    @Test
    void givesTheSameBytesWithOtherHeaderConverters() {
        for (String converter : CONVERTERS.subList(0, 3)) {
            compareRecords(
                    RUNS.getFirst(),
                    "transforms.outbox.table.field.event.id=seq transforms.outbox.table.fields.additional.placement=body:header"
                            + " key.converter=" + STRING + " value.converter=" + STRING + " "
                            + converter.replace("@", "header.converter"));
        }
    }

    @Test
    void sinkReceivesSameRecordsAsFromDebezium() {
        outbox.startRelay();
        await().atMost(Duration.ofMinutes(1)).until(() -> RECEIVED_RECORDS.size() == rows.size());

        assertThat(RECEIVED_RECORDS)
                .map(record -> formatRecord(record, false))
                .containsExactlyInAnyOrderElementsOf(
                        DEBEZIUM.get(RUNS.getFirst()).messages(createEndToEndSettings()).stream()
                                .map(message -> formatRecord(message, false))
                                .toList());
    }

    private static Map<String, String> createEndToEndSettings() {
        return createSettings(
                RUNS.getFirst(),
                "key.converter=" + STRING + " value.converter=" + JSON
                        + " transforms.outbox.table.fields.additional.placement=type:header,part:partition");
    }

    private static void compareRecords(String run, String options) {
        Map<String, String> settings = createSettings(run, options);
        List<Message> debeziumOutput = DEBEZIUM.get(run).messages(settings);
        OutboxRowConverter router;
        try {
            router = new OutboxRowConverter(DebeziumConnectorConfig.read(createFile(settings), null), table);
        } catch (OutboxException rejection) {
            if (!rejection.getMessage().matches(KNOWN_REJECTIONS)) {
                assertThat(debeziumOutput)
                        .as("%s with %s", rejection.getMessage(), settings)
                        .anyMatch(message -> message.error() != null);
            }
            return;
        }
        assertThat(debeziumOutput).hasSameSizeAs(rows);
        String timeColumn = settings.get("transforms.outbox.table.field.event.timestamp");
        for (int i = 0; i < rows.size(); i++) {
            boolean timed = timeColumn != null && rows.get(i).get(timeColumn) != null;
            Message message = debeziumOutput.get(i);
            assertThat(convertRow(router, rows.get(i), timed))
                    .as("row %d with %s %s; %s", i, run, options, message.error())
                    .isEqualTo(message.error() == null ? formatRecord(message, timed) : "error");
        }
    }

    private static String convertRow(OutboxRowConverter router, Map<String, Object> row, boolean timed) {
        try {
            return formatRecord(router.convertRow(row, "1").toRecord(), timed);
        } catch (DataException _) {
            return "error";
        }
    }

    private static String formatRecord(OutboxRecord record, boolean timed) {
        List<Message.Header> headers = record.headers().stream()
                .map(header -> new Message.Header(header.name(), header.value()))
                .toList();
        return formatRecord(
                new Message(
                        record.topic(),
                        record.partition(),
                        record.timestamp(),
                        record.key(),
                        record.payload(),
                        headers,
                        null),
                timed);
    }

    /** A run's id is random, and a record without a time of its own gets the clock's. */
    private static String formatRecord(Message message, boolean timed) {
        List<String> parts = new ArrayList<>(List.of(
                message.topic(),
                "partition " + message.partition(),
                "time " + (timed ? message.timestamp() : null),
                formatRecord(message.key()),
                formatRecord(message.value())));
        message.headers()
                .forEach(header -> parts.add(
                        header.name() + (header.name().endsWith(".runId") ? "" : formatRecord(header.value()))));
        return String.join(" ", parts);
    }

    private static String formatRecord(byte[] bytes) {
        return bytes == null ? "null" : "<" + new String(bytes, ISO_8859_1) + ">";
    }

    private static Map<String, String> createSettings(String run, String options) {
        String connector = switch (TestDatabases.product()) {
            case POSTGRESQL -> "postgresql.PostgresConnector";
            case MYSQL -> "mysql.MySqlConnector";
            case H2 -> throw new UnsupportedOperationException("Debezium has no connector for H2");
            case MARIADB -> "mariadb.MariaDbConnector";
        };
        return parseOptions(run + " " + options + " connector.class=io.debezium.connector." + connector
                + " table.include.list=" + table.name()
                + " transforms=outbox transforms.outbox.type=io.debezium.transforms.outbox.EventRouter");
    }

    private static Map<String, String> parseOptions(String options) {
        Map<String, String> settings = new HashMap<>();
        for (String option : options.strip().split(" +", -1)) {
            settings.put(option.substring(0, option.indexOf('=')), option.substring(option.indexOf('=') + 1));
        }
        return settings;
    }

    private static Resource createFile(Map<String, String> settings) {
        return new ByteArrayResource(
                JsonMapper.shared().writeValueAsString(settings).getBytes(UTF_8));
    }
}
