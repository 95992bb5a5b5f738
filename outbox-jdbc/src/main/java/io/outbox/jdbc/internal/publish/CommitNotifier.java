package io.outbox.jdbc.internal.publish;

import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.jdbc.spi.SqlExceptions;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import javax.sql.DataSource;

/**
 * Finds the relay to notify of a commit. On a routing data source, one publisher writes to every tenant's database, so
 * that is the relay of whichever outbox serves the connection's database.
 */
public final class CommitNotifier {

    private static final Map<DataSource, Map<String, WeakReference<CommitNotifier>>> NOTIFIERS =
            Collections.synchronizedMap(new WeakHashMap<>());

    private final Map<String, WeakReference<CommitNotifier>> notifiersByLocation;
    private final String schemaName;
    private final String location;
    private final Function<List<SerializedEvent>, Runnable> callbackFactory;

    /** Uses {@code connection} only to identify the database that this outbox serves. */
    public CommitNotifier(
            DataSource dataSource,
            Connection connection,
            String schemaName,
            Function<List<SerializedEvent>, Runnable> callbackFactory) {
        this.schemaName = schemaName;
        this.callbackFactory = callbackFactory;
        location = getLocation(connection);
        notifiersByLocation = NOTIFIERS.computeIfAbsent(dataSource, _ -> new ConcurrentHashMap<>());
        notifiersByLocation.values().removeIf(reference -> reference.refersTo(null));
        notifiersByLocation.put(location, new WeakReference<>(this));
    }

    /** Returns the callback to run after {@code events} have been committed on {@code connection}. */
    Runnable createCallback(Connection connection, List<SerializedEvent> events) {
        String targetLocation = notifiersByLocation.size() > 1 ? getLocation(connection) : location;
        WeakReference<CommitNotifier> reference =
                targetLocation.equals(location) ? null : notifiersByLocation.get(targetLocation);
        CommitNotifier target = reference == null ? null : reference.get();
        return (target == null ? this : target).callbackFactory.apply(events);
    }

    /** The result can contain a password, so it must not be logged. */
    private String getLocation(Connection connection) {
        try {
            return connection.getMetaData().getURL() + " " + connection.getCatalog() + " " + schemaName;
        } catch (SQLException e) {
            throw SqlExceptions.translate("read the database name of a connection", e);
        }
    }
}
