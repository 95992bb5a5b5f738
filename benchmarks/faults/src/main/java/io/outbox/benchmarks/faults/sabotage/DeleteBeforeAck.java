package io.outbox.benchmarks.faults.sabotage;

import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import io.outbox.sink.SizeLimit;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Reports records as delivered and sends them afterwards, as a relay does that ignores the producer's futures. */
final class DeleteBeforeAck implements OutboxSink {
    private final OutboxSink kafka;
    private final ExecutorService sender =
            Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());

    /** One round ahead at most, so that it takes a fault to lose events, and not just a growing queue in memory. */
    private final Semaphore idle = new Semaphore(1, true);

    DeleteBeforeAck(OutboxSink kafka) {
        this.kafka = kafka;
    }

    @Override
    public List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) throws InterruptedException {
        if (!idle.tryAcquire(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
            return Collections.nCopies(records.size(), Outcome.UNSENT);
        }
        Sabotage.markApplied();
        var _ = sender.submit(() -> {
            try {
                return kafka.deliver(records, timeout);
            } finally {
                idle.release();
            }
        });
        return Collections.nCopies(records.size(), Outcome.DELIVERED);
    }

    @Override
    public void probe(Duration timeout) throws InterruptedException {
        kafka.probe(timeout);
    }

    @Override
    public SizeLimit sizeLimit() {
        return kafka.sizeLimit();
    }
}
