package io.outbox.jdbc.internal.delivery;

import io.outbox.DestinationUnavailableException;
import io.outbox.NonRetryableEventException;
import io.outbox.OutboxException;
import io.outbox.jdbc.spi.SqlExceptions;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientException;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.RecoverableDataAccessException;
import org.springframework.dao.TransientDataAccessException;

/** Classifies what a call has thrown by its chain of causes, and describes it without the values of any row. */
public final class FailureClassifier {

    /** Bounds the traversal, since a chain of causes can have a cycle. */
    private static final int MAX_CAUSE_DEPTH = 32;

    /** A failed connection, or a server that shuts down or lacks resources. */
    private static final Pattern OUTAGE_STATES = Pattern.compile("08...|57P..|53...");

    /** A deadlock or a serialisation failure. */
    private static final Pattern CONFLICT_STATES = Pattern.compile("40...");

    /** Data exceptions and constraint violations, whose messages quote the offending values. */
    private static final Pattern STATES_WITH_VALUES = Pattern.compile("2[23]...");

    /** At the end of the message, where no value can imitate it. */
    private static final Pattern OBJECT_NAME =
            Pattern.compile("(constraint|for key|for column) [\"'`]([\\w.`]+)[\"'`](?: at row \\d+)?$");

    private static final List<Class<? extends Throwable>> OUTAGE_TYPES = List.of(
            DestinationUnavailableException.class,
            SocketException.class,
            UnknownHostException.class,
            UnresolvedAddressException.class,
            HttpConnectTimeoutException.class,
            SQLTransientException.class,
            SQLRecoverableException.class,
            TransientDataAccessException.class,
            RecoverableDataAccessException.class,
            DataAccessResourceFailureException.class);

    private FailureClassifier() {}

    static DeliveryFailure classify(Throwable failure) {
        DeliveryFailure.Type type;
        if (hasCause(failure, NonRetryableEventException.class::isInstance)) {
            type = DeliveryFailure.Type.NON_RETRYABLE;
        } else if (isConflict(failure)) {
            type = DeliveryFailure.Type.BLOCKED;
        } else {
            type = isOutage(failure) ? DeliveryFailure.Type.OUTAGE : DeliveryFailure.Type.REFUSED;
        }
        return new DeliveryFailure(type, describe(failure));
    }

    static boolean isConflict(Throwable failure) {
        return hasCause(
                failure, cause -> hasSqlState(cause, CONFLICT_STATES) || SqlExceptions.isSnapshotConflict(cause));
    }

    public static boolean isOutage(Throwable failure) {
        return hasCause(
                failure,
                cause -> hasSqlState(cause, OUTAGE_STATES)
                        || SqlExceptions.isReadOnly(cause)
                        || isConnectTimeout(cause)
                        || SqlExceptions.isReadOnly(cause)
                        || OUTAGE_TYPES.stream().anyMatch(type -> type.isInstance(cause)));
    }

    /** A socket has one exception type for both of its timeouts, and a read can time out because of the request. */
    private static boolean isConnectTimeout(Throwable failure) {
        return failure instanceof SocketTimeoutException && "connect timed out".equalsIgnoreCase(failure.getMessage());
    }

    /** Returns one line that can be stored and logged. */
    public static String describe(Throwable failure) {
        List<Throwable> causes = listCauses(unwrap(failure));
        try {
            for (Throwable cause : causes) {
                if (cause instanceof SQLException sql && mayQuoteValues(sql)) {
                    Matcher name = OBJECT_NAME.matcher(getFirstLine(sql));
                    return "%s: the database rejected a value (SQLSTATE %s, error code %s%s)"
                            .formatted(
                                    sql.getClass().getName(),
                                    sql.getSQLState(),
                                    sql.getErrorCode(),
                                    name.find() ? ", " + name.group(1).replace("for ", "") + " " + name.group(2) : "");
                }
            }
            return getFirstLine(causes.getLast());
        } catch (RuntimeException _) {
            // The exception's getMessage is the application's code too.
            return causes.getLast().getClass().getName();
        }
    }

    /** Returns {@code failure} for the log. Wrappers repeat a database's message, so then only the stack trace is kept. */
    static Throwable redact(Throwable failure) {
        Throwable original = unwrap(failure);
        if (!hasCause(original, SQLException.class::isInstance)) {
            return original;
        }
        Throwable redacted = new OutboxException(describe(original));
        redacted.setStackTrace(original.getStackTrace());
        return redacted;
    }

    /** MySQL reports a value that it cannot convert as error 1366, with the generic state HY000. */
    private static boolean mayQuoteValues(SQLException failure) {
        return hasSqlState(failure, STATES_WITH_VALUES) || failure.getErrorCode() == 1366;
    }

    private static Throwable unwrap(Throwable failure) {
        return failure instanceof WatchedRound.CallException
                ? Objects.requireNonNullElse(failure.getCause(), failure)
                : failure;
    }

    private static boolean hasCause(Throwable failure, Predicate<Throwable> condition) {
        return listCauses(failure).stream().anyMatch(condition);
    }

    private static List<Throwable> listCauses(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSE_DEPTH)
                .toList();
    }

    private static boolean hasSqlState(Throwable failure, Pattern states) {
        return failure instanceof SQLException sql
                && states.matcher(String.valueOf(sql.getSQLState())).matches();
    }

    private static String getFirstLine(Throwable failure) {
        return failure.toString().lines().findFirst().orElse("");
    }
}
