package io.outbox.jdbc.internal.store.mysql;

import io.outbox.OutboxException;
import io.outbox.jdbc.internal.store.JdbcSchemaStore;
import io.outbox.jdbc.internal.store.SqlExecutor;
import java.nio.CharBuffer;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

final class MySqlSchemaStore extends JdbcSchemaStore {

    private static final int NO_SUCH_TABLE = 1146;
    private static final int NO_SUCH_ROUTINE = 1305;

    MySqlSchemaStore(SqlExecutor sql) {
        super(sql);
    }

    @Override
    public void runExclusively(Runnable migration) {
        String lockName = "'outbox " + Integer.toHexString(getName().hashCode()) + "'";
        if (sql.queryLong("SELECT get_lock(" + lockName + ", 3600)") != 1) {
            throw new OutboxException("Timed out after 3600 s waiting for the migration lock of schema " + getName());
        }
        sql.executeAfterTransaction("DO release_lock(" + lockName + ")");
        migration.run();
    }

    @Override
    protected String getColumnsSql() {
        return "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = ? AND table_name LIKE 'outbox%'";
    }

    @Override
    public boolean isTableMissing(String table) {
        return failsWith(NO_SUCH_TABLE, "DO (SELECT 1 FROM io_outbox." + table + " LIMIT 0)");
    }

    /**
     * The catalog also omits the routines that the user may not execute. A call without arguments runs nothing, and its
     * error tells the two cases apart.
     */
    @Override
    public List<String> findMissingRoutines(Set<String> routines) {
        List<String> visible = sql.query(
                "SELECT routine_name FROM information_schema.routines WHERE routine_schema = ?",
                row -> row.getString(1),
                CharBuffer.wrap(getName()));
        return routines.stream()
                .filter(routine -> !visible.contains(routine))
                .takeWhile(routine -> failsWith(NO_SUCH_ROUTINE, "CALL io_outbox." + routine + "()"))
                .toList();
    }

    private boolean failsWith(int errorCode, String statement) {
        try {
            sql.update(statement);
            return false;
        } catch (OutboxException e) {
            return e.getCause() instanceof SQLException cause && cause.getErrorCode() == errorCode;
        }
    }
}
