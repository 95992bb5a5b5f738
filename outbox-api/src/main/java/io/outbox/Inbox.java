package io.outbox;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Deduplicates an at-least-once stream. Each id is inserted in the caller's Spring transaction, so it commits or rolls
 * back with the callback's changes. A caller blocks while another open transaction has inserted the same id.
 * Thread-safe.
 */
public interface Inbox {

    /** The maximum length of a consumer name, in UTF-8 bytes. */
    int MAX_CONSUMER_BYTES = 255;

    /** The maximum length of an id, in UTF-8 bytes. */
    int MAX_ID_BYTES = 2000;

    /**
     * Runs {@code callback} unless {@code consumer} has already processed {@code eventId}. If the callback throws, the
     * transaction cannot commit, even if the caller catches the exception.
     *
     * @return whether the callback ran
     * @throws OutboxException if there is no transaction, or if it is read-only, finished or on another data source
     */
    default boolean once(String consumer, String eventId, Runnable callback) {
        requireNonNull(eventId, "eventId must not be null");
        return !once(consumer, List.of(eventId), Function.identity(), newEvents -> callback.run())
                .isEmpty();
    }

    /**
     * Deduplicates a batch. If any event is new, {@code callback} is called once with the new events in their original
     * order. Among events with equal ids, only the first is new.
     *
     * @return the new events
     */
    <T> List<T> once(
            String consumer, List<T> events, Function<? super T, String> idExtractor, Consumer<List<T>> callback);
}
