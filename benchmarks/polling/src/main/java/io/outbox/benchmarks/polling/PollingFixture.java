package io.outbox.benchmarks.polling;

import com.zaxxer.hikari.HikariDataSource;
import io.outbox.capture.Capture;
import io.outbox.jdbc.Outbox;
import io.outbox.kafka.KafkaSink;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.JdbcTemplate;

/** A database with one table, and an outbox on default settings whose events are counted as Kafka acknowledges them. */
final class PollingFixture implements AutoCloseable {

    private static final String TABLE = """
            CREATE TABLE item (id bigint PRIMARY KEY, aggregatetype varchar(20) NOT NULL, aggregateid varchar(20) NOT NULL,
                               payload text NOT NULL, changed timestamp(6) NOT NULL, sent boolean NOT NULL DEFAULT false)""";
    private static final String INSERT = """
            INSERT INTO item (id, aggregatetype, aggregateid, payload, changed)
            SELECT n, 'order', concat('', n % 10000), repeat('x', 256), CURRENT_TIMESTAMP(6)
            FROM (SELECT ? + a.n * 1000 + b.n AS n FROM number a, number b WHERE a.n * 1000 + b.n < ?) numbers ORDER BY n""";

    final String table;
    final JdbcTemplate jdbc;
    final Outbox outbox;
    private final HikariDataSource pool = new HikariDataSource();
    private final KafkaSink kafka;
    private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
    private long rows;

    PollingFixture(Database database, String schema, KafkaServer cluster) {
        table = schema + ".item";
        pool.setJdbcUrl(database.url());
        pool.setUsername(database.user());
        pool.setPassword(database.password());
        jdbc = new JdbcTemplate(pool);
        jdbc.execute(TABLE);
        jdbc.execute("CREATE TABLE number (n int)");
        jdbc.execute(IntStream.range(0, 1000)
                .mapToObj(n -> "(" + n + ")")
                .collect(Collectors.joining(",", "INSERT INTO number VALUES ", "")));
        kafka = KafkaSink.create(Map.of("bootstrap.servers", cluster.bootstrapServers()));
        OutboxSink counting = (records, timeout) -> recordAcknowledged(records, kafka.deliver(records, timeout));
        outbox = Outbox.builder(pool).sink(counting).build();
    }

    void insertRows(int count) {
        jdbc.update(INSERT, rows, count);
        rows += count;
    }

    void startCapture(UnaryOperator<Capture.Builder> settings) {
        settings.apply(Capture.builder(outbox)).build().start();
    }

    /** The seconds from the start of {@code work} until Kafka has acknowledged one event for each row. */
    double measureSecondsUntilSent(Runnable work) throws InterruptedException {
        long start = System.nanoTime();
        work.run();
        waitUntil(() -> acknowledged.size() >= rows);
        double seconds = (System.nanoTime() - start) / 1e9;
        if (acknowledged.size() != rows) {
            throw new IllegalStateException(acknowledged.size() + " events for " + rows + " rows");
        }
        return seconds;
    }

    static void waitUntil(BooleanSupplier condition) throws InterruptedException {
        for (Instant end = Instant.now().plus(Duration.ofMinutes(10)); !condition.getAsBoolean(); Thread.sleep(5)) {
            if (Instant.now().isAfter(end)) {
                throw new IllegalStateException("Timed out after 10 minutes waiting for events");
            }
        }
    }

    private List<Outcome> recordAcknowledged(List<OutboxRecord> records, List<Outcome> outcomes) {
        for (int i = 0; i < records.size(); i++) {
            if (outcomes.get(i) instanceof Outcome.Delivered) {
                acknowledged.add(records.get(i).id());
            }
        }
        return outcomes;
    }

    @Override
    public void close() {
        outbox.close();
        kafka.close();
        pool.close();
    }
}
