package io.outbox.benchmarks.node;

import java.sql.SQLException;
import java.util.List;

/** The application's business transaction. */
public interface OrderService {
    String INSERT_ORDER = "INSERT INTO orders (id, customer) VALUES (?, ?)";

    /** Inserts one order and publishes its events, runs {@code beforeCommit}, and commits. */
    void placeOrder(long order, List<Event> events, Runnable beforeCommit) throws SQLException;
}
