package io.outbox.benchmarks.faults.inject;

import io.outbox.benchmarks.faults.cluster.Cluster;
import io.outbox.benchmarks.faults.cluster.Retries;
import io.outbox.benchmarks.faults.ledger.Ledger;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Transactions that test the relays' low watermarks. One that a database crash aborts is retried. */
record LongTransactions(Cluster cluster, long seed) {

    /** While it is open, deleted rows stay in the queue's index. */
    void holdSnapshot(Duration duration) {
        Retries.get(() -> {
            try (Connection connection = cluster.getDataSource().getConnection();
                    Statement statement = connection.createStatement()) {
                connection.setAutoCommit(false);
                connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                statement.execute("SELECT count(*) FROM account");
                Thread.sleep(duration);
                return statement.execute("COMMIT");
            }
        });
    }

    /** A low watermark that passed the first transaction's events would deliver the second's before them. */
    void commitLate(Duration duration) {
        Retries.get(() -> {
            try (Connection connection = cluster.getDataSource().getConnection()) {
                connection.setAutoCommit(false);
                var ledger = new Ledger(
                        connection,
                        event -> cluster.getOutbox().publisher().publish(connection, event),
                        new SplittableRandom(seed));
                ledger.writeEntries(getReservedAccounts(), 1);
                Thread.sleep(duration);
                connection.commit();
                ledger.writeEntries(getReservedAccounts(), 2);
                connection.commit();
                return true;
            }
        });
    }

    private static IntStream getReservedAccounts() {
        return IntStream.range(Ledger.ACCOUNTS, Ledger.ACCOUNTS + Ledger.RESERVED_ACCOUNTS);
    }
}
