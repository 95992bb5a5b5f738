package io.outbox.benchmarks.faults.application;

import io.outbox.OutboxPublisher;
import io.outbox.benchmarks.faults.ledger.Ledger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** Writes ledger entries until the process is killed, in Spring transactions and on plain JDBC. */
@Component
@ConditionalOnProperty("faults.writer-seed")
final class LedgerWriters implements CommandLineRunner {
    private static final Logger log = LoggerFactory.getLogger(LedgerWriters.class);

    private static final int SPRING_THREADS = 4;
    private static final int ONE_ROLLBACK_IN = 10;

    /** Limits both writers together to about 1,000 events a second, so that the relays recover quickly from a burst of faults. */
    private static final Duration TIME_PER_EVENT = Duration.ofMillis(8);

    private final DataSource dataSource;
    private final TransactionTemplate transactions;
    private final OutboxPublisher outbox;
    private final long seed;

    private interface Step {
        void run(RandomGenerator random) throws SQLException, InterruptedException;
    }

    LedgerWriters(
            DataSource dataSource,
            TransactionTemplate transactions,
            OutboxPublisher outbox,
            @Value("${faults.writer-seed}") long seed) {
        this.dataSource = dataSource;
        this.transactions = transactions;
        this.outbox = outbox;
        this.seed = seed;
    }

    @Override
    public void run(String... arguments) {
        var random = new SplittableRandom(seed);
        for (int i = 0; i < SPRING_THREADS; i++) {
            startLoop(this::writeInSpringTransaction, random.split());
        }
        startLoop(this::writeAndCommitLate, random.split());
    }

    private void writeInSpringTransaction(RandomGenerator random) throws InterruptedException {
        Instant start = Instant.now();
        int events = transactions.execute(status -> {
            int eventCount = new Ledger(DataSourceUtils.getConnection(dataSource), outbox::publish, random)
                    .writeEntries(selectAccounts(random), random.nextInt(1, 25));
            if (random.nextInt(ONE_ROLLBACK_IN) == 0) {
                status.setRollbackOnly();
            }
            return eventCount;
        });
        Thread.sleep(Duration.between(Instant.now(), start.plus(TIME_PER_EVENT.multipliedBy(events))));
    }

    /** These rows are allocated their positions immediately, and appear behind later ones that a relay has already passed. */
    private void writeAndCommitLate(RandomGenerator random) throws SQLException, InterruptedException {
        try (Connection connection = dataSource.getConnection()) {
            connection.setAutoCommit(false);
            new Ledger(connection, event -> outbox.publish(connection, event), random)
                    .writeEntries(selectAccounts(random), random.nextInt(1, 4));
            Thread.sleep(random.nextInt(200));
            if (random.nextInt(ONE_ROLLBACK_IN) == 0) {
                connection.rollback();
            } else {
                connection.commit();
            }
        }
    }

    /** Skewed, so that writers race for the lowest accounts. */
    private static IntStream selectAccounts(RandomGenerator random) {
        return random.doubles(random.nextInt(1, 4)).mapToInt(it -> (int) (it * it * Ledger.ACCOUNTS));
    }

    private static void startLoop(Step step, RandomGenerator random) {
        Thread.ofPlatform().daemon().name("writer").start(() -> {
            try {
                while (true) {
                    runStep(step, random);
                }
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
            }
        });
    }

    private static void runStep(Step step, RandomGenerator random) throws InterruptedException {
        try {
            step.run(random);
        } catch (SQLException | RuntimeException e) {
            // The transaction may have committed. The checker reads the table entry, so the writer needs no outcome.
            log.warn("A transaction failed: {}", e.toString());
            Thread.sleep(200);
        }
    }
}
