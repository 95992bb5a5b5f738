package io.outbox.sink;

/** The delivery result of one record. Error messages are stored and logged, so they must not contain the payload. */
public sealed interface Outcome {

    Outcome DELIVERED = new Delivered();
    Outcome UNSENT = new Unsent();

    /** The destination acknowledged the record, so the relay deletes it. */
    record Delivered() implements Outcome {}

    /** The record is valid but unacknowledged. It remains queued for the next round. */
    record Unsent() implements Outcome {}

    /** The record itself caused the failure. Its key is held, and its attempt count is incremented. */
    record Refused(String error) implements Outcome {}

    /** Part of the destination, such as a topic, is unavailable. The key is held, and no attempt is counted. */
    record Blocked(String error) implements Outcome {}

    /** The whole destination is unavailable. The record remains queued, and the relay backs off and probes. */
    record Unavailable(String error) implements Outcome {}
}
