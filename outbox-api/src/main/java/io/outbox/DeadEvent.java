package io.outbox;

/**
 * An event that has exhausted its attempts in one subscription.
 *
 * @param subscription {@link OutboxAdmin#BROKER} or {@code group:topic}
 * @param error the last failure
 */
public record DeadEvent(String subscription, ReceivedEvent<byte[]> event, int attempts, String error) {

    /** Returns a new event for {@code topic} with this one's key, type, headers and payload, for a dead-letter topic. */
    public OutboxEvent copyTo(String topic) {
        OutboxEvent copy =
                OutboxEvent.to(topic).key(event.key()).type(event.type()).payload(event.payload());
        for (Header header : event.headers()) {
            if (!header.name().equals(Header.ID) && !header.name().equals(Header.TYPE)) {
                copy = copy.header(header.name(), header.value());
            }
        }
        return copy;
    }
}
