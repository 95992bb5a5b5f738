package io.outbox.jdbc.spi;

import io.outbox.OutboxAdmin;
import io.outbox.OutboxException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which subscriptions exist at one moment, and so where each topic goes. Removed ones are excluded.
 *
 * @param localTopics those that the broker does not get; {@code *} stands for all
 */
public record RoutingTable(List<Subscription> subscriptions, Set<String> localTopics) {

    public static final int BROKER_ID = 0;
    public static final String ALL_TOPICS = "*";

    public boolean isLocal(String topic) {
        return localTopics.contains(topic) || localTopics.contains(ALL_TOPICS);
    }

    /** Returns whether no subscription matches {@code topic}. */
    public boolean isUnroutable(String topic) {
        return isLocal(topic) && subscriptions.stream().noneMatch(subscription -> topic.equals(subscription.topic()));
    }

    public boolean subscribesTo(Subscription subscription, String topic) {
        return subscription.kind() == Kind.BROKER ? !isLocal(topic) : topic.equals(subscription.topic());
    }

    public Optional<Subscription> findSubscription(String name) {
        return subscriptions.stream()
                .filter(subscription -> subscription.name().equals(name))
                .findFirst();
    }

    public Subscription requireSubscription(String name) {
        return findSubscription(name)
                .orElseThrow(() -> new OutboxException("There is no subscription \"" + name + "\". These exist: "
                        + subscriptions.stream()
                                .map(Subscription::name)
                                .sorted()
                                .collect(Collectors.joining(", ")) + "."));
    }

    /** Who consumes a subscription. A stage belongs to capture, and turns raw changes into events. */
    public enum Kind {
        BROKER,
        LISTENER,
        STAGE
    }

    /** Only a listener's subscription has a {@code topic}. */
    public record Subscription(
            int id, Kind kind, String name, @Nullable String topic) {

        public static final Subscription BROKER = new Subscription(BROKER_ID, Kind.BROKER, OutboxAdmin.BROKER, null);
    }
}
