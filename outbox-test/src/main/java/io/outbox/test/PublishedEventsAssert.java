package io.outbox.test;

import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.assertj.core.annotation.CheckReturnValue;
import org.assertj.core.api.AbstractAssert;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ListAssert;
import org.jspecify.annotations.Nullable;

/** Filters the published events and asserts on the matches. A failure message lists all published events. */
public final class PublishedEventsAssert extends AbstractAssert<PublishedEventsAssert, List<PublishedEvent>> {
    private final String selection;
    private final List<PublishedEvent> allEvents;

    PublishedEventsAssert(List<PublishedEvent> events, String selection, List<PublishedEvent> allEvents) {
        super(events, PublishedEventsAssert.class);
        this.selection = selection;
        this.allEvents = allEvents;
    }

    @CheckReturnValue
    public PublishedEventsAssert onTopic(String topic) {
        return filterEvents(" on " + topic, event -> event.topic().equals(topic));
    }

    @CheckReturnValue
    public PublishedEventsAssert withKey(@Nullable String key) {
        return filterEvents(" with the key " + key, event -> Objects.equals(event.key(), key));
    }

    @CheckReturnValue
    public PublishedEventsAssert withType(String type) {
        return filterEvents(" of the type " + type, event -> type.equals(event.type()));
    }

    @CheckReturnValue
    public PublishedEventsAssert withHeader(String name, String value) {
        return filterEvents(" with " + name + "=" + value, event -> value.equals(event.header(name)));
    }

    public PublishedEventsAssert hasSize(int size) {
        events().hasSize(size);
        return this;
    }

    public void isEmpty() {
        events().isEmpty();
    }

    /** In the order of publication. */
    @CheckReturnValue
    public ListAssert<PublishedEvent> events() {
        return assertThatValues(actual);
    }

    /** See {@link PublishedEvent#payload}. */
    @CheckReturnValue
    public <T> ListAssert<T> payloads(Class<T> type) {
        return assertThatValues(
                actual.stream().map(event -> event.payload(type)).toList());
    }

    private <T> ListAssert<T> assertThatValues(List<? extends @Nullable T> values) {
        return Assertions.<T>assertThatList(values).as(() -> selection + ", among " + allEvents);
    }

    private PublishedEventsAssert filterEvents(String description, Predicate<PublishedEvent> filter) {
        return new PublishedEventsAssert(actual.stream().filter(filter).toList(), selection + description, allEvents);
    }
}
