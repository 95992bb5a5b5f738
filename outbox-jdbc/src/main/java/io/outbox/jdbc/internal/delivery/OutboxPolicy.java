package io.outbox.jdbc.internal.delivery;

import io.outbox.jdbc.settings.Retention;
import java.time.Duration;

/** The settings that belong to the outbox, and so must be the same in all of its processes. */
public record OutboxPolicy(Retention retention, Duration inboxRetention, Duration takeoverTime) {

    /** The timeout that a sink is given. The sink gives up before the round does, and the round before the database. */
    public Duration getSinkTimeout() {
        return takeoverTime.dividedBy(3);
    }

    /** The longest that a round waits for the application's code, or for an answer from the database. */
    public Duration getRoundTimeout() {
        return getSinkTimeout().multipliedBy(2);
    }
}
