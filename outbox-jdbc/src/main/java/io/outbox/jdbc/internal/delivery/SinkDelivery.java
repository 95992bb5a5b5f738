package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends events to a sink outside the database, so an event can arrive more than once. */
public final class SinkDelivery implements DeliveryStrategy {

    /** Each failed batch costs a back-off or a timeout, so the batches shrink faster than by half. */
    private static final int SPLIT_FACTOR = 16;

    private final SubscriptionContext context;
    private final OutboxSink sink;
    private final boolean probeAtStartUp;
    private final FailureIsolator isolator = new FailureIsolator();

    public SinkDelivery(SubscriptionContext context, OutboxSink sink, boolean probeAtStartUp) {
        this.context = context;
        this.sink = sink;
        this.probeAtStartUp = probeAtStartUp;
    }

    @Override
    public boolean needsProbe(boolean atStartUp) {
        return probeAtStartUp || !atStartUp;
    }

    @Override
    public void probe() throws InterruptedException {
        sink.probe(context.policy().get().getSinkTimeout());
    }

    @Override
    public Delivery beginRound(WatchedRound round) {
        return new SinkRound(round);
    }

    private final class SinkRound implements Delivery {
        private final WatchedRound round;
        private volatile @Nullable DeliveryResult delivered;

        SinkRound(WatchedRound round) {
            this.round = round;
        }

        @Override
        public void deliver(List<StoredEvent> events, DeliveryResult result) {
            delivered = result;
            if (!isolator.addKnownFailures(events, round, result)) {
                int batchSize = isolator.getBatchSize(events);
                send(events.subList(0, batchSize), result);
                events.subList(batchSize, events.size()).forEach(event -> result.add(event, Outcome.UNSENT));
            }
        }

        private void send(List<StoredEvent> events, DeliveryResult result) {
            OutboxPolicy policy = context.policy().get();
            List<OutboxRecord> records =
                    events.stream().map(StoredEvent::record).toList();
            round.watchConnection(false);
            try {
                result.addAll(
                        events,
                        round.call(
                                events,
                                policy.getRoundTimeout(),
                                () -> DeliveryResult.validateOutcomes(
                                        events, sink.deliver(records, policy.getSinkTimeout()))));
            } catch (WatchedRound.CallException e) {
                if (round.hasTimedOut() || context.stopping().getAsBoolean()) {
                    throw e;
                }
                DeliveryFailure failure = toSinkFailure(FailureClassifier.classify(e));
                // One failure of one event is more likely an outage, during which nothing should be held.
                if (events.size() == 1
                        && (isolator.isLimited(events.getFirst()) || round.getSource() == EventSource.HELD)) {
                    result.add(events.getFirst(), failure);
                } else {
                    isolator.limitBatchSize(events, events.size() / SPLIT_FACTOR);
                    events.forEach(event -> result.add(event, new Outcome.Unavailable(failure.error())));
                }
            }
        }

        @Override
        public RoundResult afterCommit(RoundResult result) {
            if (delivered != null) {
                isolator.removeCompleted(delivered);
            }
            return result;
        }

        @Override
        public void afterTimeout(List<StoredEvent> events, DeliveryFailure failure) {
            if (events.size() == 1 && delivered != null) {
                isolator.addFailure(events.getFirst(), delivered.getHistory(events.getFirst()), toSinkFailure(failure));
            } else {
                isolator.limitBatchSize(events, events.size() / SPLIT_FACTOR);
            }
        }
    }

    /** A sink reports an event's own fault as an outcome, so its exceptions and timeouts count no attempt. */
    private static DeliveryFailure toSinkFailure(DeliveryFailure failure) {
        return failure.type() == DeliveryFailure.Type.NON_RETRYABLE
                ? failure
                : failure.withType(DeliveryFailure.Type.OUTAGE);
    }
}
