package io.outbox.upgrade;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A running application on one {@link Build}. No type of the library crosses this interface. */
public interface Instance extends AutoCloseable {
    /** The topic of the application's listener, which inserts each event into the table {@code received}. */
    String TOPIC = "orders";

    String LISTENER = "billing:" + TOPIC;

    /** With {@code upgrade.fail=true}, the sink and the listener reject every event of this key. */
    String DEAD_KEY = "dead";

    /** With {@code upgrade.fail=true}, the sink reports every event of this key as blocked. */
    String HELD_KEY = "held";

    record Counts(boolean paused, long queued, long held, long dead) {}

    /** Publishes the messages in one transaction, and returns their ids. */
    List<UUID> publish(List<Message> messages);

    UUID publishDelayed(Message message, Instant deliverAt);

    boolean cancelDelayed(UUID id);

    /** Returns whether the inbox ran its callback for {@code id}. */
    boolean processOnce(String id);

    Map<String, Counts> getBacklog();

    List<String> getLocalTopics();

    void setPaused(String subscription, boolean paused);

    long retryDead(String subscription);

    long replayHistory(String topic);

    void setRelayRunning(boolean running);

    @Override
    void close();
}
