package io.outbox;

import org.jspecify.annotations.Nullable;

/**
 * Thrown by a listener when a service that it needs is down. The event is retried without counting an attempt, and the
 * whole subscription backs off. Connection, DNS and transient data-access failures are recognised without it.
 */
public class DestinationUnavailableException extends RuntimeException {

    public DestinationUnavailableException(String message) {
        super(message);
    }

    public DestinationUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
