package io.outbox.benchmarks.faults.application;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.outbox.OutboxListener;
import io.outbox.ReceivedEvent;
import io.outbox.benchmarks.faults.ledger.Ledger;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** Groups that store a receipt for each event, and count each key's events. They throw at random, after their writes. */
@Component
@ConditionalOnProperty("faults.listen")
class CountingListeners {
    private static final int ONE_FAILURE_IN = 2000;

    /** A row's old values are used before the last assignment, which MySQL's left-to-right order needs. */
    private static final String UPDATE_COUNTER = """
            UPDATE counter SET events = events + 1, total = total + ?,
                out_of_order = out_of_order + CASE WHEN highest > ? THEN 1 ELSE 0 END, highest = greatest(highest, ?)
            WHERE listener = ? AND account = ?
            """;

    private static final String INSERT_RECEIPT =
            "INSERT INTO receipt (listener, event_id, account, checksum, received_millis) VALUES (?, ?, ?, ?, ?)";

    private final JdbcTemplate jdbc;
    private final CallInterceptor interceptor;

    CountingListeners(JdbcTemplate jdbc, CallInterceptor interceptor) {
        this.jdbc = jdbc;
        this.interceptor = interceptor;
    }

    @OutboxListener(topic = Ledger.COUNTED_TOPIC, group = Ledger.SINGLE_GROUP)
    void handleOne(ReceivedEvent<String> event) throws InterruptedException {
        handleEvents(Ledger.SINGLE_GROUP, List.of(event));
    }

    @OutboxListener(topic = Ledger.COUNTED_TOPIC, group = Ledger.BATCH_GROUP)
    void handleBatch(List<ReceivedEvent<String>> events) throws InterruptedException {
        handleEvents(Ledger.BATCH_GROUP, events);
    }

    @OutboxListener(topic = Ledger.COUNTED_TOPIC, group = Ledger.REMOTE_GROUP, transactional = false, concurrency = 8)
    void handleRemotely(ReceivedEvent<String> event) throws InterruptedException {
        handleEvents(Ledger.REMOTE_GROUP, List.of(event));
    }

    private void handleEvents(String group, List<ReceivedEvent<String>> events) throws InterruptedException {
        interceptor.intercept(CallFault.Destination.LISTENER, () -> {
            if (Ledger.TRANSACTIONAL_GROUPS.contains(group)) {
                jdbc.batchUpdate(
                        UPDATE_COUNTER,
                        events.stream().map(it -> toCounterArguments(group, it)).toList());
            }
            return jdbc.batchUpdate(
                    INSERT_RECEIPT,
                    events.stream().map(it -> toReceiptArguments(group, it)).toList());
        });
        if (ThreadLocalRandom.current().nextInt(ONE_FAILURE_IN) < events.size()) {
            throw new IllegalStateException(CallFault.INJECTED_FAILURE);
        }
    }

    private static Object[] toCounterArguments(String group, ReceivedEvent<String> event) {
        long sequence = Long.parseLong(requireNonNull(event.payload()).split(" ", 3)[1]);
        return new Object[] {sequence, sequence, sequence, group, requireNonNull(event.key())};
    }

    private static Object[] toReceiptArguments(String group, ReceivedEvent<String> event) {
        long checksum = Ledger.computeChecksum(requireNonNull(event.payload()).getBytes(UTF_8));
        return new Object[] {group, event.id(), requireNonNull(event.key()), checksum, System.currentTimeMillis()};
    }
}
