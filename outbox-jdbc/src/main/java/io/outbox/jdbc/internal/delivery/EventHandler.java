package io.outbox.jdbc.internal.delivery;

import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.util.List;

/** A destination that is called one event or one batch at a time: a listener group, or a stage of capture. */
@FunctionalInterface
public interface EventHandler {

    /** Makes one call, and returns one outcome for each of {@code records}. An exception fails the whole call. */
    List<Outcome> handle(List<OutboxRecord> records) throws Exception;

    /** Returns how many of the leading {@code records} go into the next call, which is at least one. */
    default int getCallSize(List<OutboxRecord> records) {
        return 1;
    }

    /** Returns whether each call needs a context. No transaction of the application's manager then begins without one. */
    default boolean needsContext() {
        return false;
    }

    /** Returns a value that is equal for records that may share a transaction. It must not run the application's code. */
    default Object readContext(OutboxRecord record) {
        return "";
    }

    /** Runs {@code task}, which begins the transaction, on this thread with a value of {@link #readContext} restored. */
    default void runInContext(Object context, Runnable task) {
        task.run();
    }
}
