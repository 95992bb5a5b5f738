package io.outbox;

import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Inspects and manages undelivered events. Every method is safe while relays run: a modification waits for the affected
 * rounds, and commits in a transaction of its own. An unknown subscription causes an {@link OutboxException}.
 */
public interface OutboxAdmin {

    /** The name of the subscription that delivers to the broker. */
    String BROKER = "broker";

    /** The maximum number of events on one page. */
    int MAX_PAGE_SIZE = 10_000;

    /** Returns one entry for each subscription. The counts are exact, so this scans every undelivered event. */
    List<Backlog> backlog();

    /** As {@link #backlog}, in constant time: counts above {@link Backlog#EXACT_UP_TO} are estimated from a sample. */
    List<Backlog> estimatedBacklog();

    /**
     * Returns the first event of each held key, dead or not, in the order in which the keys were held.
     *
     * @param after {@code null} for the first page, and then {@link HeldPage#next()}
     */
    HeldPage held(String subscription, @Nullable String after, int limit);

    /** As {@link #held}, but returns only dead events. */
    HeldPage dead(String subscription, @Nullable String after, int limit);

    /**
     * Makes an event due immediately and resets its attempt count. Later events with its key follow it.
     *
     * @return {@code false} if {@code id} is not the first event of a held key
     */
    boolean retry(String subscription, String id);

    /**
     * Retries every dead event.
     *
     * @return the number of retried events
     */
    long retryDead(String subscription);

    /**
     * Deletes an event permanently, and releases the later events with its key.
     *
     * @return {@code false} if {@code id} is not the first event of a held key
     * @throws OutboxException if the event has never failed
     */
    boolean discard(String subscription, String id);

    /**
     * After this returns, no relay starts a delivery for {@code subscription} until it is resumed. Publishing
     * continues.
     */
    void pause(String subscription);

    void resume(String subscription);

    /**
     * Deletes every committed event with this topic and key: delayed, queued, held, dead and in history, for all subscriptions.
     *
     * @return the number of rows deleted
     */
    long erase(String topic, String key);

    /**
     * Cancels a delayed event.
     *
     * @return {@code false} if no delayed event has this {@code id}, for example because it is already queued
     */
    boolean cancel(UUID id);

    /**
     * Appends events from the history to the queue of one subscription, in their original order and with their ids. It
     * commits in batches, so a failed or interrupted call has replayed a prefix of the events.
     *
     * @param progress called after each batch, on the caller's thread
     * @return the number of replayed events
     * @throws OutboxException if the history is empty
     */
    long replay(Replay replay, Consumer<Replay.Progress> progress);

    default long replay(Replay replay) {
        return replay(replay, progress -> {});
    }

    /**
     * Creates the subscription of a new listener group, and enqueues the topic's past events ahead of its live ones,
     * each once and in order. Call it before the group's first start. After an interruption, call it again.
     *
     * @return the number of queued events
     * @throws OutboxException if the subscription exists, or {@code outbox.retention} is 0
     */
    long backfill(String topic, String group);

    /**
     * Deletes a listener's subscription and its undelivered events. An instance that starts with that listener
     * subscribes again.
     *
     * @throws OutboxException if a running instance serves the subscription
     */
    void removeSubscription(String subscription);

    /** Returns the topics that are not sent to the broker; {@code *} matches all topics. */
    List<String> localTopics();

    /**
     * Sends a topic's future events to the broker too, until an instance starts that declares it as local. Events
     * that were retained because an instance did not declare it are sent first.
     *
     * @return {@code false} if it is not one of {@link #localTopics()}
     */
    boolean removeLocalTopic(String topic);
}
