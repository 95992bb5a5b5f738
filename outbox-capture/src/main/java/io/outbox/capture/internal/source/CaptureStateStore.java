package io.outbox.capture.internal.source;

import io.outbox.jdbc.spi.CaptureContext;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.RowMapper;

/** The rows of {@code outbox_capture} of one kind. Unless a method says otherwise, it runs in the caller's transaction. */
public record CaptureStateStore(CaptureContext context, String kind) {

    private static final String SELECT = "SELECT name, settings, progress FROM io_outbox.outbox_capture WHERE kind = ?";
    private static final String INSERT =
            "INSERT INTO io_outbox.outbox_capture (settings, progress, kind, name) VALUES (?, ?, ?, ?)";
    private static final String UPDATE =
            "UPDATE io_outbox.outbox_capture SET settings = ?, progress = ? WHERE kind = ? AND name = ?";
    private static final String DELETE = "DELETE FROM io_outbox.outbox_capture WHERE kind = ? AND name = ?";

    public record Entry(
            String name,
            @Nullable String settings,
            @Nullable String progress) {}

    /** Inserts the absent {@code entries} atomically, in a transaction of its own. */
    public void insertIfAbsent(List<Entry> entries) {
        try {
            context.transactions()
                    .run(() -> entries.stream()
                            .filter(entry -> findEntry(entry.name()).isEmpty())
                            .forEach(entry ->
                                    executeUpdate(INSERT, entry.settings(), entry.progress(), kind, entry.name())));
        } catch (DuplicateKeyException _) {
            // Another instance has committed one of them, which the next attempt skips.
            insertIfAbsent(entries);
        }
    }

    /** Runs in a transaction of its own. */
    public List<Entry> listEntries() {
        return context.transactions().execute(() -> queryEntries(" ORDER BY name", kind));
    }

    public Optional<Entry> findEntry(String name) {
        return queryEntry(name, "");
    }

    public Optional<Entry> lockEntry(String name) {
        return queryEntry(name, " FOR UPDATE");
    }

    /** Also returns empty if another transaction holds the row lock. */
    public Optional<Entry> tryLockEntry(String name) {
        return queryEntry(name, " FOR UPDATE SKIP LOCKED");
    }

    public void saveEntry(Entry entry) {
        executeUpdate(UPDATE, entry.settings(), entry.progress(), kind, entry.name());
    }

    public boolean deleteEntry(String name) {
        return executeUpdate(DELETE, kind, name) > 0;
    }

    private int executeUpdate(String statement, @Nullable Object... arguments) {
        return context.transactions().jdbc().update(context.qualifySchema(statement), arguments);
    }

    private Optional<Entry> queryEntry(String name, String lockClause) {
        return queryEntries(" AND name = ?" + lockClause, kind, name).stream().findFirst();
    }

    private List<Entry> queryEntries(String suffix, Object... arguments) {
        RowMapper<Entry> mapper = (row, _) -> new Entry(row.getString(1), row.getString(2), row.getString(3));
        return context.transactions().jdbc().query(context.qualifySchema(SELECT + suffix), mapper, arguments);
    }
}
