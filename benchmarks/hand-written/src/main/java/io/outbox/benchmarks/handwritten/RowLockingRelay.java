package io.outbox.benchmarks.handwritten;

import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.ProducerFactory;
import io.outbox.benchmarks.node.Relay;
import io.outbox.benchmarks.node.TuningGoal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.springframework.core.env.Environment;

/** The common polling loop: lock rows, send them, wait for Kafka, delete them. It does not preserve the order of a key. */
final class RowLockingRelay implements Relay {
    private static final String CLAIM =
            "SELECT position, id, topic, key, payload FROM outbox ORDER BY position LIMIT ? FOR UPDATE SKIP LOCKED";
    private static final String DELETE = "DELETE FROM outbox WHERE position = ANY (?)";

    private final DataSource dataSource;
    private final Environment environment;
    private final List<CompletableFuture<Void>> workers = new ArrayList<>();
    private TuningGoal goal = TuningGoal.THROUGHPUT;
    private volatile boolean running;

    RowLockingRelay(DataSource dataSource, Environment environment) {
        this.dataSource = dataSource;
        this.environment = environment;
    }

    @Override
    public void prepare(TuningGoal goal) {
        this.goal = goal;
    }

    @Override
    public Instant startRelay() {
        Instant start = Instant.now();
        running = true;
        for (int i = 0; i < getSetting("workers"); i++) {
            workers.add(CompletableFuture.runAsync(this::runWorker, Thread.ofPlatform()::start));
        }
        return start;
    }

    @Override
    public void stopRelay() {
        running = false;
        workers.forEach(CompletableFuture::join);
        workers.clear();
    }

    private void runWorker() {
        int batchSize = getSetting("batch-size");
        int pollIntervalMillis = getSetting("poll-interval-ms");
        try (Producer<String, String> producer = new ProducerFactory(environment).create(goal)) {
            while (running) {
                if (relayBatch(producer, batchSize) < batchSize) {
                    Thread.sleep(pollIntervalMillis);
                }
            }
        } catch (SQLException | InterruptedException | ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }

    private int relayBatch(Producer<String, String> producer, int batchSize)
            throws SQLException, InterruptedException, ExecutionException {
        try (Connection connection = dataSource.getConnection();
                PreparedStatement claim = connection.prepareStatement(CLAIM);
                PreparedStatement delete = connection.prepareStatement(DELETE)) {
            connection.setAutoCommit(false);
            var positions = new ArrayList<Long>();
            var sends = new ArrayList<Future<RecordMetadata>>();
            claim.setInt(1, batchSize);
            try (ResultSet rows = claim.executeQuery()) {
                while (rows.next()) {
                    positions.add(rows.getLong(1));
                    sends.add(producer.send(ProducerFactory.createRecord(
                            rows.getString(2), new Event(rows.getString(3), rows.getString(4), rows.getString(5)))));
                }
            }
            if (!positions.isEmpty()) {
                producer.flush();
                for (Future<RecordMetadata> send : sends) {
                    send.get();
                }
                delete.setObject(
                        1, positions.stream().mapToLong(Long::longValue).toArray());
                delete.executeUpdate();
            }
            connection.commit();
            return positions.size();
        }
    }

    private int getSetting(String name) {
        return environment.getRequiredProperty("relay." + name, Integer.class);
    }
}
