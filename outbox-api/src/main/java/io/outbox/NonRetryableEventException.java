package io.outbox;

import org.jspecify.annotations.Nullable;

/** Thrown by a listener for an event that can never succeed. The event is dead at once, whatever attempts it has left. */
public class NonRetryableEventException extends RuntimeException {

    public NonRetryableEventException(String message) {
        super(message);
    }

    public NonRetryableEventException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
