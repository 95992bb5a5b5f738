package io.outbox.jdbc.internal.store;

import io.outbox.OutboxException;
import io.outbox.jdbc.spi.SqlExceptions;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Detects that a transaction has ended implicitly. After a deadlock, MySQL rolls everything back and continues in a new
 * transaction, which does not have the savepoint.
 */
public record RollbackGuard(String savepoint) {

    /** Set when a transaction of the application's manager begins. */
    public static final RollbackGuard TRANSACTION = new RollbackGuard("outbox_transaction");

    private static final String NO_SUCH_SAVEPOINT = "42000";

    public void set(Connection connection) {
        try (Statement statement = connection.createStatement()) {
            statement.execute("SAVEPOINT " + savepoint);
        } catch (SQLException e) {
            throw SqlExceptions.translate("set a savepoint", e);
        }
    }

    /** Throws unless the connection is in the same transaction as at {@link #set}. Releases the savepoint. */
    public void verifyAndRelease(Connection connection) {
        try (Statement statement = connection.createStatement()) {
            statement.execute("RELEASE SAVEPOINT " + savepoint);
        } catch (SQLException e) {
            throw NO_SUCH_SAVEPOINT.equals(e.getSQLState())
                    ? new OutboxException(
                            "The database ended this transaction implicitly, so the remaining work is rolled back without events."
                                    + " Either a deadlock rolled it back and the error was caught, or a statement such as"
                                    + " TRUNCATE or ALTER committed it. Let a deadlock end the transaction and run it again,"
                                    + " and keep DDL out of it.",
                            e)
                    : SqlExceptions.translate("check the transaction", e);
        }
    }
}
