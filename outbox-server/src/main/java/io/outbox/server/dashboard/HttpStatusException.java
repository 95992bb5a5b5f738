package io.outbox.server.dashboard;

/** A request that gets an error status. */
final class HttpStatusException extends RuntimeException {

    final int status;

    HttpStatusException(int status, String message) {
        super(message);
        this.status = status;
    }
}
