package io.outbox.benchmarks.polling;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.benchmarks.report.Result;
import io.outbox.benchmarks.report.ResultFile;
import io.outbox.benchmarks.report.ResultTable;
import io.outbox.capture.poll.PollMethod;
import io.outbox.capture.poll.PollSettings;
import io.outbox.capture.router.RouterSettings;
import io.outbox.testservers.Database;
import io.outbox.testservers.DatabaseServer;
import io.outbox.testservers.KafkaProcess;
import io.outbox.testservers.Product;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.springframework.core.io.ByteArrayResource;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The command line. It expects the repository's root as its working directory. */
@Command(name = "benchmarks/run polling", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class PollingRun implements Callable<Integer> {

    private static final String CONNECTOR = """
            connector.class=io.debezium.connector.postgresql.PostgresConnector
            topic.prefix=shop
            transforms=outbox
            transforms.outbox.type=io.debezium.transforms.outbox.EventRouter
            key.converter=org.apache.kafka.connect.storage.StringConverter
            value.converter=org.apache.kafka.connect.storage.StringConverter
            """;

    @Option(names = "--database", description = "postgresql, mysql or mariadb")
    private Product product = Product.POSTGRESQL;

    @Option(names = "--rows", description = "The table's size, up to 1,000,000.")
    private int rows = 200_000;

    @Option(names = "--methods", split = ",", description = "The polling methods, and router.")
    private List<String> methods = List.of("id", "timestamp", "hash", "flag", "router");

    static void main(String[] arguments) {
        System.exit(new CommandLine(new PollingRun())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws InterruptedException {
        List<Result> measured = new ArrayList<>();
        Map<String, String> memory = Map.of(
                product == Product.POSTGRESQL ? "shared_buffers" : "innodb_buffer_pool_size",
                product == Product.POSTGRESQL ? "2GB" : "2G");
        try (DatabaseServer server = product.start(memory);
                KafkaProcess kafka = KafkaProcess.start(Map.of())) {
            kafka.createTopic("outbox.event.order", 8);
            run(server, kafka, methods.getFirst(), rows / 4);
            for (String method : methods) {
                run(server, kafka, method, rows)
                        .forEach((metric, value) -> measured.add(
                                new Result("poll-" + method, product.name().toLowerCase(Locale.ROOT), metric, value)));
            }
        }
        ResultFile results = new ResultFile(Path.of("benchmarks", "target", "results.tsv"));
        results.replace(measured);
        System.out.print(ResultTable.of(results));
        return 0;
    }

    private Map<String, Double> run(DatabaseServer server, KafkaProcess kafka, String method, int count)
            throws InterruptedException {
        Database database = server.newDatabase();
        try (PollingFixture fixture =
                new PollingFixture(database, product == Product.POSTGRESQL ? "public" : database.name(), kafka)) {
            if (method.equals("router")) {
                return measureRouter(fixture, count);
            }
            kafka.createTopic(database.name() + "." + fixture.table, 8);
            return measurePolling(fixture, PollMethod.valueOf(method.toUpperCase(Locale.ROOT)), database.name(), count);
        }
    }

    private static Map<String, Double> measureRouter(PollingFixture fixture, int count) throws InterruptedException {
        fixture.startCapture(builder -> builder.router(new RouterSettings(
                new ByteArrayResource((CONNECTOR + "table.include.list=" + fixture.table).getBytes(UTF_8)), null)));
        fixture.insertRows(count);
        return Map.of("events_per_s", count / fixture.measureSecondsUntilSent(fixture.outbox::startRelay));
    }

    private Map<String, Double> measurePolling(PollingFixture fixture, PollMethod method, String topicPrefix, int count)
            throws InterruptedException {
        String column = switch (method) {
            case ID, VERSION -> "id";
            case TIMESTAMP -> "changed";
            case FLAG -> "sent";
            case HASH -> null;
        };
        fixture.insertRows(count);
        if (method == PollMethod.TIMESTAMP || method == PollMethod.FLAG) {
            fixture.jdbc.execute("CREATE INDEX item_polled ON item (" + column + ", id)");
        }
        fixture.jdbc.execute(product == Product.POSTGRESQL ? "VACUUM ANALYZE item" : "ANALYZE TABLE item");
        PollSettings source = PollSettings.builder("item", fixture.table, method)
                .column(column)
                .topicPrefix(topicPrefix)
                .build();

        Map<String, Double> metrics = new LinkedHashMap<>();
        metrics.put(
                "events_per_s",
                count
                        / fixture.measureSecondsUntilSent(() -> {
                            fixture.startCapture(builder -> builder.poll(source));
                            fixture.outbox.startRelay();
                        }));
        // A poll has just ended, so this is the longest wait.
        metrics.put("one_row_s", fixture.measureSecondsUntilSent(() -> fixture.insertRows(1)));
        if (method == PollMethod.HASH) {
            metrics.put("one_row_s", fixture.measureSecondsUntilSent(() -> fixture.insertRows(1)));
            PollingFixture.waitUntil(
                    () -> readFullScanProgress(fixture).get("position").isEmpty());
            metrics.put(
                    "sweep_rows_per_s",
                    count
                            * 1000
                            / readFullScanProgress(fixture).get("lastMillis").asDouble());
        }
        if (method == PollMethod.HASH && product == Product.POSTGRESQL) {
            fixture.jdbc.query("SELECT pg_total_relation_size('io_outbox.outbox_row_hash')", row -> {
                metrics.put("bytes_per_row", row.getDouble(1) / count);
            });
        }
        return metrics;
    }

    private static JsonNode readFullScanProgress(PollingFixture fixture) {
        String query = fixture.outbox.captureContext().qualifySchema("SELECT progress FROM io_outbox.outbox_capture");
        return JsonMapper.shared()
                .readTree(fixture.jdbc.queryForObject(query, String.class))
                .get("sweep");
    }
}
