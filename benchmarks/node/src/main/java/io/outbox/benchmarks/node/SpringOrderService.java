package io.outbox.benchmarks.node;

import java.util.List;
import java.util.function.Consumer;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** The business transaction that all systems share, so that they differ only in how they publish. */
public record SpringOrderService(TransactionTemplate transactions, JdbcTemplate jdbc, Consumer<List<Event>> publish)
        implements OrderService {
    @Override
    public void placeOrder(long order, List<Event> events, Runnable beforeCommit) {
        transactions.executeWithoutResult(_ -> {
            jdbc.update(INSERT_ORDER, order, events.getFirst().key());
            publish.accept(events);
            beforeCommit.run();
        });
    }
}
