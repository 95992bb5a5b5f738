package io.outbox.server.bootstrap;

import org.springframework.boot.SpringBootExceptionReporter;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Suppresses Boot's stack trace for a start-up failure, because the command prints the error. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class SilentExceptionReporter implements SpringBootExceptionReporter {

    @Override
    public boolean reportException(Throwable failure) {
        return true;
    }
}
