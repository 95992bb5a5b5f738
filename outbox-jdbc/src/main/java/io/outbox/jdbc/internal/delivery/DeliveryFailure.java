package io.outbox.jdbc.internal.delivery;

import java.time.Duration;

/** Why an event was not delivered, and so what happens to it. Its key is held in every case. */
public record DeliveryFailure(Type type, String error) {

    static final DeliveryFailure KEY_IS_BUSY =
            new DeliveryFailure(Type.BLOCKED, "An earlier call with this key has timed out, and is still running.");

    /** If a timeout is noticed this late, the whole process was paused, and the call is not at fault. */
    private static final Duration MAX_LATENESS = Duration.ofSeconds(2);

    static DeliveryFailure ofTimeout(Duration timeout, long elapsedNanos) {
        return new DeliveryFailure(
                elapsedNanos > timeout.plus(MAX_LATENESS).toNanos() ? Type.BLOCKED : Type.REFUSED,
                "The call timed out after " + timeout.toMillis()
                        + " ms (the listener's timeout, by default two thirds of outbox.relay.takeover-time).");
    }

    DeliveryFailure withType(Type other) {
        return new DeliveryFailure(other, error);
    }

    public enum Type {
        /** The event's own fault, which counts an attempt. */
        REFUSED,
        /** The event is dead at once. */
        NON_RETRYABLE,
        /** Not the event's fault, so it counts no attempt. */
        BLOCKED,
        /** As {@link #BLOCKED}, and the whole subscription backs off. */
        OUTAGE
    }
}
