package io.outbox.jdbc.spi;

import io.outbox.OutboxException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.dao.TransientDataAccessException;
import org.springframework.jdbc.support.SQLStateSQLExceptionTranslator;

/** Describes failures without the rows that a database quotes in the later lines of its messages. */
public final class SqlExceptions {

    /** The SQLSTATE of a write in a read-only transaction. */
    public static final String READ_ONLY_STATE = "25006";

    private static final int MAX_CAUSE_DEPTH = 32;

    private SqlExceptions() {}

    /** Returns whether the server rejected a write. MySQL reports its read-only options as errors 1290 and 1836. */
    public static boolean isReadOnly(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSE_DEPTH)
                .anyMatch(cause -> cause instanceof SQLException sql
                        && (READ_ONLY_STATE.equals(sql.getSQLState())
                                || hasMySqlCode(sql, 1290)
                                || hasMySqlCode(sql, 1836)));
    }

    /** Returns whether {@code failure} is MariaDB's serialisation failure under {@code innodb_snapshot_isolation}. */
    public static boolean isSnapshotConflict(Throwable failure) {
        return failure instanceof SQLException sql && hasMySqlCode(sql, 1020);
    }

    private static boolean hasMySqlCode(SQLException failure, int errorCode) {
        return failure.getErrorCode() == errorCode && "HY000".equals(failure.getSQLState());
    }

    public static String getFirstLine(Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        return cause.toString().lines().findFirst().orElse("");
    }

    /** Keeps Spring's types for conflicts, on which applications retry their transactions. */
    public static RuntimeException translate(String task, SQLException failure) {
        if (isSnapshotConflict(failure)) {
            return new CannotAcquireLockException("Cannot " + task + ". " + getFirstLine(failure), failure);
        }
        return new SQLStateSQLExceptionTranslator().translate(task, null, failure)
                        instanceof TransientDataAccessException conflict
                ? conflict
                : new OutboxException("Cannot " + task + ". " + getFirstLine(failure), failure);
    }
}
