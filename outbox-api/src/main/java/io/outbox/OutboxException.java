package io.outbox;

import org.jspecify.annotations.Nullable;

/** An outbox operation failed. The message names the cause and, where there is one, the fix. */
public class OutboxException extends RuntimeException {

    public OutboxException(String message) {
        super(message);
    }

    public OutboxException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
