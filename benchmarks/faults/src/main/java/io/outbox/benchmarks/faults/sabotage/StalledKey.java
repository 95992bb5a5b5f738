package io.outbox.benchmarks.faults.sabotage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.outbox.benchmarks.faults.ledger.Ledger;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import java.time.Duration;
import java.util.List;

/** Never sends the events of one key, like a relay that does not resume a held key after a fault. */
record StalledKey(OutboxSink kafka) implements OutboxSink {
    private static final String KEY = Ledger.toKey(0);

    @Override
    public List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) throws InterruptedException {
        List<OutboxRecord> others =
                records.stream().filter(record -> !isStalled(record)).toList();
        var outcomes = (others.isEmpty() ? List.<Outcome>of() : kafka.deliver(others, timeout)).iterator();
        if (others.size() < records.size()) {
            Sabotage.markApplied();
        }
        return records.stream()
                .map(record -> isStalled(record) ? new Outcome.Blocked("Sabotage") : outcomes.next())
                .toList();
    }

    private static boolean isStalled(OutboxRecord record) {
        return KEY.equals(new String(requireNonNull(record.key()), UTF_8));
    }
}
