package io.outbox.jdbc.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.uuid.Generators;
import com.fasterxml.uuid.NoArgGenerator;
import com.fasterxml.uuid.impl.UUIDUtil;
import io.outbox.OutboxException;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.sink.SizeLimit;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the routing table with a non-locking query and inserts VALUES, so that it locks only its own rows. */
public class JdbcEventWriter implements EventWriter {

    private final NoArgGenerator historyKeys = Generators.timeBasedEpochGenerator();
    private final JdbcSubscriptionStore subscriptions;
    protected final SqlExecutor sql;

    public JdbcEventWriter(SqlExecutor sql, JdbcSubscriptionStore subscriptions) {
        this.sql = sql;
        this.subscriptions = subscriptions;
    }

    @Override
    public void enqueue(Connection connection, List<SerializedEvent> events) {
        enqueue(connection, events, subscriptions.readRoutingTable(connection));
    }

    void enqueue(Connection connection, List<SerializedEvent> events, RoutingTable routingTable) {
        List<@Nullable Object[]> rows = new ArrayList<>(events.size());
        for (SerializedEvent event : events) {
            if (routingTable.isUnroutable(event.topic())) {
                throw new OutboxException("The topic " + event.topic()
                        + " is local and has no listener. Start one, or remove the local topic.");
            }
            byte[] historyKey = UUIDUtil.asByteArray(historyKeys.generate());
            int lane = computeLane(event);
            for (RoutingTable.Subscription subscription : routingTable.subscriptions()) {
                if (routingTable.subscribesTo(subscription, event.topic())) {
                    rows.add(toRow(event, subscription.id(), lane, historyKey));
                }
            }
        }
        insertIntoQueue(connection, rows);
    }

    /** Enqueues events that are already in history, and so get no history key. */
    void enqueueReplayed(int subscription, List<SerializedEvent> events) {
        insertIntoQueue(
                sql.getConnection(),
                events.stream()
                        .map(event -> toRow(event, subscription, computeLane(event), null))
                        .toList());
    }

    @Override
    public void insertDelayed(Connection connection, List<SerializedEvent> events) {
        long insertedCount = sql.withConnection(connection)
                .insertRows(
                        "INSERT INTO io_outbox.outbox_delayed (" + JdbcEventRowStore.CONTENT_COLUMNS + ", due_at)",
                        "(?,?,?,?,?,?,?," + sql.dialect.fromEpochMicrosSql("?") + ")",
                        events.stream()
                                .map(event -> toRow(event, event.dueAt()))
                                .toList(),
                        false);
        RowCounts.verify("insert into outbox_delayed", events.size(), insertedCount);
    }

    @Override
    public boolean cancel(Connection connection, String id) {
        return sql.withConnection(connection).update("DELETE FROM io_outbox.outbox_delayed WHERE id = ?", id) > 0;
    }

    /** Throws the original {@link SQLException}, because the caller describes what it means for the transaction. */
    @Override
    public void write(Connection connection, List<SerializedEvent> events) throws SQLException {
        try {
            EventWriter.super.write(connection, events);
        } catch (RuntimeException e) {
            if (e.getCause() instanceof SQLException cause) {
                throw cause;
            }
            throw e;
        }
    }

    @Override
    public SizeLimit sizeLimit() {
        return sql.dialect.getSizeLimit();
    }

    private void insertIntoQueue(Connection connection, List<@Nullable Object[]> rows) {
        long insertedCount = sql.withConnection(connection)
                .insertRows(
                        "INSERT INTO io_outbox.outbox_event (" + JdbcEventRowStore.CONTENT_COLUMNS
                                + ", subscription, lane, history_key)",
                        "(?,?,?,?,?,?,?,?,?,?)",
                        rows,
                        false);
        RowCounts.verify("insert into outbox_event", rows.size(), insertedCount);
    }

    /** Checks the size first, because an oversized statement can close the connection. */
    private @Nullable Object[] toRow(SerializedEvent event, @Nullable Object... trailingValues) {
        SizeLimit limit = sizeLimit();
        if (event.size() > limit.bytes()) {
            throw new OutboxException("The event " + event.id() + " for topic " + event.topic() + " has " + event.size()
                    + " bytes, and the database's limit is " + limit.bytes() + " (" + limit.setting() + ").");
        }
        @Nullable
        Object[] content = {
            event.id(),
            event.topic(),
            event.key(),
            event.headers(),
            event.payload(),
            event.partition(),
            event.timestamp()
        };
        @Nullable Object[] row = Arrays.copyOf(content, content.length + trailingValues.length);
        System.arraycopy(trailingValues, 0, row, content.length, trailingValues.length);
        return row;
    }

    /** Events without a key are distributed by their ids. */
    private static int computeLane(SerializedEvent event) {
        byte[] key = event.key();
        return KeyHashes.computeLane(key == null ? event.id().getBytes(UTF_8) : key);
    }
}
