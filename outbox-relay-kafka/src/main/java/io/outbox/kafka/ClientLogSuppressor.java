package io.outbox.kafka;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.turbo.TurboFilter;
import ch.qos.logback.core.spi.FilterReply;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;

/**
 * Kafka logs over 100 lines at INFO for each new producer, and has no setting against it. With Logback, this suppresses
 * them for one call on one thread, so the application's own clients log as before.
 */
final class ClientLogSuppressor {

    private ClientLogSuppressor() {}

    static <T> T callWithoutInfoLogs(Supplier<T> action) {
        String loggerFactoryName = LoggerFactory.getILoggerFactory().getClass().getName();
        return loggerFactoryName.equals("ch.qos.logback.classic.LoggerContext")
                ? LogbackFilter.callFiltered(action)
                : action.get();
    }

    /** A separate class, so that it is loaded only if Logback is present. */
    private static final class LogbackFilter extends TurboFilter {

        private final Thread callerThread = Thread.currentThread();

        static <T> T callFiltered(Supplier<T> action) {
            var context = (LoggerContext) LoggerFactory.getILoggerFactory();
            var filter = new LogbackFilter();
            context.addTurboFilter(filter);
            try {
                return action.get();
            } finally {
                context.getTurboFilterList().remove(filter);
            }
        }

        @Override
        public FilterReply decide(
                @Nullable Marker marker,
                Logger logger,
                Level level,
                @Nullable String format,
                Object @Nullable [] arguments,
                @Nullable Throwable error) {
            boolean suppressed = Thread.currentThread().equals(callerThread)
                    && Level.INFO.equals(level)
                    && Level.INFO.equals(logger.getEffectiveLevel())
                    && logger.getName().startsWith("org.apache.kafka.");
            return suppressed ? FilterReply.DENY : FilterReply.NEUTRAL;
        }
    }
}
