package io.outbox.benchmarks.faults.cluster;

import io.outbox.HeldEvent;
import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.benchmarks.faults.application.CallFault;
import io.outbox.benchmarks.faults.ledger.Ledger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.springframework.jdbc.core.simple.JdbcClient;

/** Observes the queue and retries dead events, as an operator would. Its calls are retried while the database is down. */
public final class QueueMonitor {
    private static final Duration WARM_UP_TIMEOUT = Duration.ofSeconds(90);

    private final OutboxAdmin admin;
    private final JdbcClient jdbc;
    private final AtomicLong retriedCount = new AtomicLong();
    private final Set<String> unexpectedDeadEvents = ConcurrentHashMap.newKeySet();

    QueueMonitor(OutboxAdmin admin, DataSource dataSource) {
        this.admin = admin;
        this.jdbc = JdbcClient.create(dataSource);
    }

    public long countCommitted() {
        return Retries.get(() -> jdbc.sql("SELECT coalesce(sum(sequence), 0) FROM account")
                .query(Long.class)
                .single());
    }

    public long countUndelivered() {
        return Retries.get(admin::backlog).stream()
                .mapToLong(backlog -> backlog.queued() + backlog.held() + backlog.dead())
                .sum();
    }

    /** Returns normally on timeout, since other faults can prevent delivery attempts. */
    public void awaitDeadEvent(Duration timeout) throws InterruptedException {
        waitUntil(timeout, () -> !listDeadEvents(OutboxAdmin.BROKER).isEmpty());
    }

    /** Waits until every event from before this call is delivered. Returns normally on timeout: the checker reports stalls. */
    public void awaitRecovery(Duration timeout) throws InterruptedException {
        Instant start = Instant.now();
        waitUntil(timeout, () -> {
            retryDead();
            Duration elapsed = Duration.between(start, Instant.now());
            return Retries.get(admin::backlog).stream()
                    .allMatch(it -> it.oldestAge().compareTo(elapsed) <= 0);
        });
    }

    public synchronized void retryDead() {
        retriedCount.addAndGet(retryDead(OutboxAdmin.BROKER));
        Ledger.GROUPS.forEach(group -> retryDead(Listener.subscription(Ledger.COUNTED_TOPIC, group)));
    }

    /** The number of events that Kafka's rejections made dead. */
    public long getRetriedCount() {
        return retriedCount.get();
    }

    /** Events that became dead although they were not at fault, such as in an outage. */
    public List<String> getUnexpectedDeadEvents() {
        return List.copyOf(unexpectedDeadEvents);
    }

    /** Faults would be wasted on relays that are still warming up. */
    void awaitSteadyState() throws InterruptedException {
        if (!waitUntil(WARM_UP_TIMEOUT, () -> countCommitted() > 3 * countUndelivered() + 2000)) {
            throw new IllegalStateException("Before any fault, " + countUndelivered() + " of " + countCommitted()
                    + " events are undelivered; see the processes' logs");
        }
    }

    /** A killed writer's last commit may still be in progress, and holds the row locks of its accounts until it ends. */
    void awaitWriterTransactions() {
        var _ = Retries.get(() -> jdbc.sql("SELECT id FROM account ORDER BY id FOR UPDATE")
                .query()
                .singleColumn());
    }

    boolean awaitEmptyQueue(Duration timeout) throws InterruptedException {
        Instant start = Instant.now();
        boolean drained = waitUntil(timeout, () -> {
            retryDead();
            return countUndelivered() == 0;
        });
        System.out.printf(
                "%d ms after the writers stopped: %s%n",
                Duration.between(start, Instant.now()).toMillis(), drained ? "drained" : admin.backlog());
        return drained;
    }

    private long retryDead(String subscription) {
        List<HeldEvent> deadEvents = listDeadEvents(subscription);
        for (HeldEvent event : deadEvents) {
            String error = String.valueOf(event.error());
            boolean expected = subscription.equals(OutboxAdmin.BROKER)
                    ? event.topic().equals(Ledger.MIXED_TOPIC) && error.contains("RecordTooLarge")
                    : error.contains(CallFault.INJECTED_FAILURE) || error.contains("timed out");
            if (!expected) {
                unexpectedDeadEvents.add(subscription + ": " + event);
            }
        }
        return deadEvents.isEmpty() ? 0 : Retries.get(() -> admin.retryDead(subscription));
    }

    private List<HeldEvent> listDeadEvents(String subscription) {
        return Retries.get(() -> admin.dead(subscription, null, OutboxAdmin.MAX_PAGE_SIZE))
                .events();
    }

    private static boolean waitUntil(Duration timeout, BooleanSupplier condition) throws InterruptedException {
        Instant deadline = Instant.now().plus(timeout);
        while (!condition.getAsBoolean()) {
            if (Instant.now().isAfter(deadline)) {
                return false;
            }
            Thread.sleep(500);
        }
        return true;
    }
}
