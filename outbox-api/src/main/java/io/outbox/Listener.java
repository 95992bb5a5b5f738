package io.outbox;

import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The plain Java equivalent of an {@link OutboxListener} method.
 *
 * @param payloadType {@code byte[]}, {@code String}, or a type that the {@link PayloadSerializer} reads
 * @param batch whether one call can receive several events; if false, each list has exactly one
 */
public record Listener<T>(
        String topic,
        String group,
        Type payloadType,
        boolean batch,
        Handler<List<ReceivedEvent<T>>> handler,
        ListenerOptions options) {

    private static final Pattern GROUP_PATTERN = Pattern.compile("[a-zA-Z0-9._-]{1,249}");

    public Listener {
        var _ = subscription(topic, group);
        for (String previousGroup : options.previousGroups()) {
            if (subscription(topic, previousGroup).equals(subscription(topic, group))) {
                throw new IllegalArgumentException(
                        "previousGroups must not contain the group itself, \"" + group + "\".");
            }
        }
    }

    /** Creates a listener with the default options. */
    public Listener(
            String topic, String group, Type payloadType, boolean batch, Handler<List<ReceivedEvent<T>>> handler) {
        this(topic, group, payloadType, batch, handler, ListenerOptions.DEFAULTS);
    }

    /** Returns {@code group:topic}, or throws {@link IllegalArgumentException} if either is invalid. */
    public static String subscription(String topic, String group) {
        if (!GROUP_PATTERN.matcher(group).matches()) {
            throw new IllegalArgumentException("The group \"" + group.replaceAll("\\p{Cntrl}", "?")
                    + "\" is invalid. Use 1 to 249 of a-z, A-Z, 0-9, '.', '_' and '-'.");
        }
        return group + ":" + TopicNames.validate(topic);
    }

    /** The handler receives each payload, or {@code null} for a tombstone. */
    public static <T> Listener<T> of(String topic, String group, Class<T> payloadType, Handler<@Nullable T> handler) {
        return ofEvents(topic, group, payloadType, event -> handler.handle(event.payload()));
    }

    public static <T> Listener<T> ofEvents(
            String topic, String group, Class<T> payloadType, Handler<ReceivedEvent<T>> handler) {
        return new Listener<T>(topic, group, payloadType, false, events -> handler.handle(events.getFirst()));
    }

    /** Each key's events are in order within a list, and from one list to the next. */
    public static <T> Listener<T> ofBatches(
            String topic, String group, Class<T> payloadType, Handler<List<ReceivedEvent<T>>> handler) {
        return new Listener<T>(topic, group, payloadType, true, handler);
    }

    /** Returns a copy with {@link OutboxListener#types} set. */
    public Listener<T> types(String... types) {
        return withOptions(new ListenerOptions(
                Set.copyOf(List.of(types)),
                options.ignoreOtherTypes(),
                options.transactional(),
                options.concurrency(),
                options.timeout(),
                options.maxAttempts(),
                options.previousGroups()));
    }

    /** Returns a copy with {@link OutboxListener#ignoreOtherTypes} set. */
    public Listener<T> ignoreOtherTypes(boolean ignoreOtherTypes) {
        return withOptions(new ListenerOptions(
                options.types(),
                ignoreOtherTypes,
                options.transactional(),
                options.concurrency(),
                options.timeout(),
                options.maxAttempts(),
                options.previousGroups()));
    }

    /** Returns a copy with {@link OutboxListener#transactional} set. */
    public Listener<T> transactional(boolean transactional) {
        return withOptions(new ListenerOptions(
                options.types(),
                options.ignoreOtherTypes(),
                transactional,
                options.concurrency(),
                options.timeout(),
                options.maxAttempts(),
                options.previousGroups()));
    }

    /** Returns a copy with {@link OutboxListener#concurrency} set. */
    public Listener<T> concurrency(int concurrency) {
        return withOptions(new ListenerOptions(
                options.types(),
                options.ignoreOtherTypes(),
                options.transactional(),
                concurrency,
                options.timeout(),
                options.maxAttempts(),
                options.previousGroups()));
    }

    /** Returns a copy with {@link OutboxListener#timeout} set. */
    public Listener<T> timeout(Duration timeout) {
        return withOptions(new ListenerOptions(
                options.types(),
                options.ignoreOtherTypes(),
                options.transactional(),
                options.concurrency(),
                timeout,
                options.maxAttempts(),
                options.previousGroups()));
    }

    /** Returns a copy with {@link OutboxListener#maxAttempts} set. */
    public Listener<T> maxAttempts(int maxAttempts) {
        return withOptions(new ListenerOptions(
                options.types(),
                options.ignoreOtherTypes(),
                options.transactional(),
                options.concurrency(),
                options.timeout(),
                maxAttempts,
                options.previousGroups()));
    }

    /** Returns a copy with {@link OutboxListener#previousGroups} set. */
    public Listener<T> previousGroups(String... previousGroups) {
        return withOptions(new ListenerOptions(
                options.types(),
                options.ignoreOtherTypes(),
                options.transactional(),
                options.concurrency(),
                options.timeout(),
                options.maxAttempts(),
                Set.copyOf(List.of(previousGroups))));
    }

    private Listener<T> withOptions(ListenerOptions newOptions) {
        return new Listener<>(topic, group, payloadType, batch, handler, newOptions);
    }

    /** The subscription name for {@link OutboxAdmin}: {@code group:topic}. */
    public String subscription() {
        return subscription(topic, group);
    }

    /** Called from several threads, but never concurrently for the same key. */
    @FunctionalInterface
    public interface Handler<E extends @Nullable Object> {
        void handle(E received) throws Exception;
    }
}
