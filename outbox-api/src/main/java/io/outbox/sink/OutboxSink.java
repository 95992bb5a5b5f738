package io.outbox.sink;

import java.time.Duration;
import java.util.List;

/** A destination for events. The relay calls it from several threads, but never concurrently for the same key. */
public interface OutboxSink extends AutoCloseable {

    /**
     * Sends the records. A record must not arrive unless every earlier one with its {@linkplain
     * OutboxRecord#orderingKey() ordering key} has, and nothing may be sent after this returns. An exception counts as
     * {@link Outcome.Unavailable} for all.
     *
     * @param timeout the time within which this must return
     * @return one outcome for each record, in the same order
     */
    List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) throws InterruptedException;

    /**
     * Returns if the destination is reachable, and otherwise throws an exception with the cause. The relay calls this
     * outside any transaction, before its first round and during an outage.
     */
    default void probe(Duration timeout) throws InterruptedException {}

    /** Returns the size above which {@code publish} rejects an event. Must not contact the destination. */
    default SizeLimit sizeLimit() {
        return SizeLimit.LARGEST;
    }

    /** Called by the owner of the sink, after the relay has stopped. */
    @Override
    default void close() {}
}
