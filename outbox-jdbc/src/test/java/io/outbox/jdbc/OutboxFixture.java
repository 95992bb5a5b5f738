package io.outbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.outbox.Backlog;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxPublisher;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** An outbox with a connection pool, a transaction manager and a recording sink, on a dedicated database. */
public final class OutboxFixture implements AutoCloseable {

    public static final Duration TIMEOUT = Duration.ofSeconds(30);
    public static final RetrySettings FAST_RETRY = new RetrySettings(3, Duration.ofMillis(5), Duration.ofMillis(20));

    public final Database database;
    public final HikariDataSource pool;
    public final JdbcTemplate jdbc;
    public final JdbcTransactionManager transactionManager;
    public final TransactionTemplate transactionTemplate;
    public final RecordingSink sink = new RecordingSink();
    public final Outbox outbox;
    public final OutboxPublisher publisher;
    public final OutboxAdmin admin;
    private final List<Outbox> outboxes = new ArrayList<>();

    public OutboxFixture() {
        this(builder -> builder);
    }

    public OutboxFixture(UnaryOperator<OutboxBuilder> settings) {
        this(TestDatabases.newDatabase(), config -> {}, settings);
    }

    public OutboxFixture(
            Database database, Consumer<HikariConfig> poolSettings, UnaryOperator<OutboxBuilder> settings) {
        this.database = database;
        pool = createPool(database, poolSettings);
        jdbc = new JdbcTemplate(pool);
        transactionManager = new JdbcTransactionManager(pool);
        Outbox.attach(transactionManager);
        transactionTemplate = new TransactionTemplate(transactionManager);
        try {
            outbox = createInstance(settings);
        } catch (RuntimeException e) {
            pool.close();
            throw e;
        }
        publisher = outbox.publisher();
        admin = outbox.admin();
    }

    public static HikariDataSource createPool(Database database, Consumer<HikariConfig> settings) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(database.url());
        config.setUsername(database.user());
        config.setPassword(database.password());
        config.setMaximumPoolSize(24);
        config.setMinimumIdle(0);
        settings.accept(config);
        return new HikariDataSource(config);
    }

    /** Creates another instance that shares the queue and the sink. */
    public Outbox createInstance(UnaryOperator<OutboxBuilder> settings) {
        Outbox instance = settings.apply(Outbox.builder(pool).sink(sink).retry(FAST_RETRY))
                .build();
        outboxes.add(instance);
        return instance;
    }

    public void runInTransaction(Runnable callback) {
        transactionTemplate.executeWithoutResult(status -> callback.run());
    }

    public void runInTransaction(int propagation, Consumer<TransactionStatus> callback) {
        TransactionTemplate template = new TransactionTemplate(transactionManager);
        template.setPropagationBehavior(propagation);
        template.executeWithoutResult(callback);
    }

    /** Commits one event for each payload, on the topic "orders". */
    public List<UUID> commitEvents(String key, String... payloads) {
        return transactionTemplate.execute(status -> Stream.of(payloads)
                .map(payload -> publisher.publish("orders", key, payload))
                .toList());
    }

    /** Returns a connection with auto-commit disabled, which Spring does not manage. */
    public Connection beginTransaction() throws SQLException {
        Connection connection = pool.getConnection();
        connection.setAutoCommit(false);
        return connection;
    }

    public Backlog getBrokerBacklog() {
        return admin.backlog().getFirst();
    }

    public long countRows(String table) {
        return jdbc.queryForObject("SELECT count(*) FROM " + qualifySchema(table), Long.class);
    }

    /** Replaces the schema io_outbox in {@code statement} with the schema that contains the outbox tables. */
    public String qualifySchema(String statement) {
        return outbox.captureContext().qualifySchema(statement);
    }

    /** Starts the relay, waits until the broker's backlog is empty, and returns all payloads delivered so far. */
    public List<String> drainQueue() {
        outbox.startRelay();
        waitUntil(() -> assertThat(getBrokerBacklog())
                .extracting(Backlog::queued, Backlog::held, Backlog::dead)
                .containsOnly(0L));
        return sink.getPayloads();
    }

    public static void waitUntil(ThrowingRunnable assertion) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(TIMEOUT)
                .ignoreExceptions()
                .untilAsserted(assertion);
    }

    /** Runs {@code task} on {@code threadCount} threads, passing the thread index. Throws if any of them throws. */
    public static void runConcurrently(int threadCount, IntConsumer task) {
        try (ExecutorService executor = Executors.newFixedThreadPool(threadCount)) {
            CompletableFuture.allOf(IntStream.range(0, threadCount)
                            .mapToObj(
                                    threadIndex -> CompletableFuture.runAsync(() -> task.accept(threadIndex), executor))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        }
    }

    public static String[] generateNumbers(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toArray(String[]::new);
    }

    @Override
    public void close() {
        outboxes.forEach(Outbox::close);
        pool.close();
    }
}
