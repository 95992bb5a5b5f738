package io.outbox.examples.demo;

import io.outbox.testservers.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Writes with plain SQL on separate connections, without using the outbox API. */
final class SqlWorkload {

    static final int THREAD_COUNT = 4;
    static final int TRANSACTIONS_PER_THREAD = 500;

    private SqlWorkload() {}

    /** Each thread runs one statement of {@code statementFactory} per transaction, and rolls back 10% of them. */
    static CompletableFuture<Void> runTransactions(
            Database database, BiFunction<Integer, Random, String> statementFactory) {
        return CompletableFuture.allOf(IntStream.range(0, THREAD_COUNT)
                .mapToObj(threadIndex -> CompletableFuture.runAsync(
                        () -> runTransactions(database, threadIndex, statementFactory), Thread.ofPlatform()::start))
                .toArray(CompletableFuture<?>[]::new));
    }

    private static void runTransactions(
            Database database, int threadIndex, BiFunction<Integer, Random, String> statementFactory) {
        Random random = new Random(threadIndex * 7_919L);
        try (Connection connection = database.dataSource().getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            for (int i = 0; i < TRANSACTIONS_PER_THREAD; i++) {
                statement.execute(statementFactory.apply(threadIndex, random));
                if (random.nextInt(10) == 0) {
                    connection.rollback();
                } else {
                    connection.commit();
                }
            }
        } catch (SQLException e) {
            throw new IllegalStateException("Workload thread " + threadIndex + " failed", e);
        }
    }
}
