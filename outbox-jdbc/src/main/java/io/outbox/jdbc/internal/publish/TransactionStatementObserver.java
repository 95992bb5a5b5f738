package io.outbox.jdbc.internal.publish;

import io.outbox.OutboxException;
import io.outbox.jdbc.spi.SqlExceptions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;

/** Applies the application's SAVEPOINT, RELEASE, ROLLBACK and COMMIT statements to the pending events. */
public final class TransactionStatementObserver {

    /** Matches consecutive transaction control statements from the start of the text, so other SQL fails fast. */
    private static final Pattern STATEMENT =
            Pattern.compile("""
            \\G (?: \\s++ | --[^\\n]*+ | /\\*.*?\\*/ )*+
            (?: (?<commit> commit \\b [^;]* )
              | (?: (?<create> savepoint ) | (?<release> release ) | rollback (?: \\s+ (?:work|transaction) )? \\s+ to )
                (?: \\s+ savepoint \\b )? \\s* (?<name> "(?:[^"]|"")++" | `(?:[^`]|``)++` | [\\p{L}\\p{N}_$]++ ) [^;]*
              | rollback \\b [^;]* )
            ;?""", Pattern.CASE_INSENSITIVE | Pattern.COMMENTS | Pattern.DOTALL);

    private TransactionStatementObserver() {}

    public static void beforeStatement(Connection connection, String sql) {
        Matcher statement = STATEMENT.matcher(sql);
        while (statement.find()) {
            if (statement.group("commit") != null) {
                OutboxTransactionSynchronization synchronization = findSynchronization(connection);
                if (synchronization != null && !synchronization.getBuffer().isEmpty()) {
                    throw new OutboxException("A COMMIT statement would commit the data without the events that this"
                            + " transaction has published. Let the transaction manager commit.");
                }
            }
        }
    }

    public static void afterStatement(Connection connection, String sql) {
        Matcher statement = STATEMENT.matcher(sql);
        while (statement.find()) {
            OutboxTransactionSynchronization synchronization = findSynchronization(connection);
            String name = statement.group("name");
            if (synchronization == null || statement.group("commit") != null) {
                continue;
            }
            if (name == null) {
                synchronization.discardAllEvents();
            } else if (statement.group("create") != null) {
                synchronization.savepoint(normalizeName(connection, name));
            } else if (statement.group("release") != null) {
                synchronization.releaseSavepoint(normalizeName(connection, name));
            } else {
                synchronization.savepointRollback(normalizeName(connection, name));
            }
        }
    }

    /** Folds the case of {@code identifier} as the database does. The drivers answer without a round trip. */
    private static String normalizeName(Connection connection, String identifier) {
        // MySQL's savepoint names are case-insensitive even if quoted.
        if (identifier.startsWith("`")) {
            return identifier.substring(1, identifier.length() - 1).toLowerCase(Locale.ROOT);
        }
        try {
            if (identifier.startsWith("\"")) {
                return identifier.substring(1, identifier.length() - 1);
            }
            return connection.getMetaData().storesUpperCaseIdentifiers()
                    ? identifier.toUpperCase(Locale.ROOT)
                    : identifier.toLowerCase(Locale.ROOT);
        } catch (SQLException e) {
            throw SqlExceptions.translate("read the database metadata", e);
        }
    }

    private static @Nullable OutboxTransactionSynchronization findSynchronization(Connection connection) {
        OutboxTransactionSynchronization synchronization = OutboxTransactionSynchronization.getCurrent();
        if (synchronization == null) {
            return null;
        }
        try {
            for (ConnectionHolder holder : synchronization.getConnections()) {
                if (TransactionValidator.isSameConnection(holder.getConnection(), connection)) {
                    return synchronization;
                }
            }
            return null;
        } catch (SQLException e) {
            throw SqlExceptions.translate("unwrap the connection of a transaction control statement", e);
        }
    }
}
