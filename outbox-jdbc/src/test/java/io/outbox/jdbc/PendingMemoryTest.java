package io.outbox.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.OutboxException;
import io.outbox.OutboxPublisher;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class PendingMemoryTest {

    @Test
    @OnServer
    void defaultLimitRejectsEventsBeforeHeapIsExhausted(@TempDir Path directory) throws Exception {
        Database database = TestDatabases.newDatabase();
        database.execute("CREATE TABLE business (id int)");
        Path log = directory.resolve("output.log");

        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx64m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        SmallHeapProgram.class.getName(),
                        database.url(),
                        database.user(),
                        database.password())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(process.waitFor(Duration.ofMinutes(3))).isTrue();
        } finally {
            process.destroyForcibly();
        }

        assertThat(Files.readString(log)).contains("rejected 1 of 1", "rejected 8 of 8", "committed after rejections");
        assertThat(new JdbcTemplate(database.dataSource()).queryForList("SELECT id FROM business"))
                .isEmpty();
    }

    static final class SmallHeapProgram {

        static void main(String[] arguments) {
            DataSource dataSource = new DriverManagerDataSource(arguments[0], arguments[1], arguments[2]);
            JdbcTransactionManager manager = new JdbcTransactionManager(dataSource);
            Outbox.attach(manager);
            TransactionTemplate transactions = new TransactionTemplate(manager);
            try (Outbox outbox = Outbox.builder(dataSource).build()) {
                OutboxPublisher publisher = outbox.publisher();
                for (int threadCount : new int[] {1, 8}) {
                    AtomicInteger rejectedCount = new AtomicInteger();
                    CountDownLatch allRejected = new CountDownLatch(threadCount);
                    OutboxFixture.runConcurrently(
                            threadCount,
                            _ -> transactions.executeWithoutResult(status -> {
                                new JdbcTemplate(dataSource).update("INSERT INTO business VALUES (1)");
                                try {
                                    for (int i = 0; i < 1_000_000; i++) {
                                        publisher.publish("orders", "key" + i, new byte[100]);
                                    }
                                } catch (OutboxException e) {
                                    rejectedCount.addAndGet(e.getMessage().contains("max-pending-bytes") ? 1 : 0);
                                    status.setRollbackOnly();
                                }
                                // Keeps the events of every transaction in memory at the same time.
                                allRejected.countDown();
                                OutboxFixture.waitUntil(
                                        () -> assertThat(allRejected.getCount()).isZero());
                            }));
                    System.out.println("rejected " + rejectedCount + " of " + threadCount);
                }
                transactions.executeWithoutResult(_ -> publisher.publish("orders", "key", new byte[1 << 20]));
                System.out.println("committed after rejections");
            }
        }
    }
}
