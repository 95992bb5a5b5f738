package io.outbox.benchmarks.node;

import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** An application that publishes nothing. For each event, it changes a row of the table that is captured to the event's topic. */
record CapturedTableService(TransactionTemplate transactions, JdbcTemplate jdbc) implements OrderService {

    /** Half of the changes update one of 3,000 hot rows, and the rest insert a row. */
    private static final int HOT_ROW_COUNT = 6_000;

    @Override
    public void placeOrder(long order, List<Event> events, Runnable beforeCommit) {
        transactions.executeWithoutResult(_ -> {
            for (Event event : events) {
                int n = Workload.parseEventNumber(event.payload());
                jdbc.update(
                        "INSERT INTO " + event.topic().substring(event.topic().lastIndexOf('.') + 1) + """
                         (id, customer, amount, note) VALUES (?, ?, 19.99, ?)
                        ON CONFLICT (id) DO UPDATE SET customer = excluded.customer, note = excluded.note, changed_at = now()
                        """,
                        n / (HOT_ROW_COUNT / 20) % 2 == 0
                                ? order * events.size() + n % events.size()
                                : -1L - n % HOT_ROW_COUNT,
                        event.key(),
                        event.payload());
            }
            beforeCommit.run();
        });
    }
}
