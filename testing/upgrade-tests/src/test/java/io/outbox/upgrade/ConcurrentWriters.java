package io.outbox.upgrade;

import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.PreparedStatementCallback;

/**
 * Threads that each publish to their own keys, alternating between instances and the SQL routine, and that update a
 * captured row. No write is retried, so any failed write fails the test.
 */
final class ConcurrentWriters implements AutoCloseable {
    private static final int THREAD_COUNT = 2;
    private static final int KEYS_PER_THREAD = 7;

    private final HikariDataSource pool = new HikariDataSource();
    private final JdbcTemplate jdbc = new JdbcTemplate(pool);
    private final String publishSql;
    private final Queue<Message> published = new ConcurrentLinkedQueue<>();
    private final Map<Integer, List<String>> changes = new ConcurrentHashMap<>();
    private final AtomicIntegerArray iterationCounts = new AtomicIntegerArray(THREAD_COUNT);
    private final List<CompletableFuture<Void>> threads = new ArrayList<>();
    private volatile List<Instance> publishers;
    private volatile boolean running = true;

    ConcurrentWriters(UpgradeFixture fixture, Instance publisher) {
        pool.setDataSource(fixture.database.dataSource());
        pool.setMaximumPoolSize(THREAD_COUNT);
        publishSql = fixture.getPublishSql();
        publishers = List.of(publisher);
        IntStream.range(0, THREAD_COUNT)
                .forEach(index ->
                        threads.add(CompletableFuture.runAsync(() -> write(index), Thread.ofPlatform()::start)));
    }

    void setPublishers(Instance... instances) {
        publishers = List.of(instances);
    }

    /** Returns when every thread has run {@code count} more iterations, and throws the exception of a failed write. */
    void awaitIterations(int count) {
        int[] targets = IntStream.range(0, THREAD_COUNT)
                .map(i -> iterationCounts.get(i) + count)
                .toArray();
        await().atMost(Duration.ofMinutes(1)).until(() -> {
            threads.forEach(thread -> thread.getNow(null));
            return IntStream.range(0, THREAD_COUNT).allMatch(i -> iterationCounts.get(i) >= targets[i]);
        });
    }

    void stop() {
        running = false;
        threads.forEach(CompletableFuture::join);
    }

    List<Message> getPublished() {
        return List.copyOf(published);
    }

    /** For each row id of the table {@code triggered}, the operation and the new revision of each change. */
    Map<Integer, List<String>> getChanges() {
        return changes;
    }

    @Override
    public void close() {
        running = false;
        pool.close();
    }

    private void write(int threadIndex) {
        jdbc.update("INSERT INTO triggered VALUES (?, 0)", threadIndex);
        List<String> rowChanges = new ArrayList<>(List.of("c0"));
        changes.put(threadIndex, rowChanges);
        for (int i = 1; running; i++) {
            String key = threadIndex + "-" + i % KEYS_PER_THREAD;
            List<Message> messages = List.of(
                    Message.of(Instance.TOPIC, key, i + "a"),
                    Message.of(Instance.TOPIC, key, i + "b"),
                    Message.of(Instance.TOPIC, threadIndex + "-hot", i + "c"));
            List<Instance> instances = publishers;
            instances.get(i % instances.size()).publish(messages);
            published.addAll(messages);

            String payload = i + "d";
            jdbc.execute(publishSql, (PreparedStatementCallback<Boolean>) statement -> {
                statement.setString(1, key);
                statement.setString(2, payload);
                return statement.execute();
            });
            published.add(Message.of(Instance.TOPIC, key, payload));

            jdbc.update("UPDATE triggered SET revision = ? WHERE id = ?", i, threadIndex);
            rowChanges.add("u" + i);
            iterationCounts.set(threadIndex, i);
            LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
        }
    }
}
