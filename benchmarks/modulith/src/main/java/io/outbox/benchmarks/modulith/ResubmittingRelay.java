package io.outbox.benchmarks.modulith;

import io.outbox.benchmarks.node.Relay;
import java.time.Instant;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.task.TaskDecorator;
import org.springframework.modulith.events.IncompleteEventPublications;
import org.springframework.stereotype.Component;

/**
 * Modulith has no relay: a task sends each event after the commit. Dropping those tasks leaves a backlog of incomplete
 * publications, as a crash would, and resubmitting them is Modulith's way to drain it.
 */
@Component
final class ResubmittingRelay implements Relay, TaskDecorator {
    private final ObjectProvider<IncompleteEventPublications> backlog;
    private volatile boolean running;

    ResubmittingRelay(ObjectProvider<IncompleteEventPublications> backlog) {
        this.backlog = backlog;
    }

    @Override
    public Runnable decorate(Runnable task) {
        return running ? task : () -> {};
    }

    @Override
    public Instant startRelay() {
        Instant start = Instant.now();
        running = true;
        backlog.getObject().resubmitIncompletePublications(_ -> true);
        return start;
    }

    @Override
    public void stopRelay() {
        running = false;
    }
}
