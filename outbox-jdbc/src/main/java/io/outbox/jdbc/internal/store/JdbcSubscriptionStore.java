package io.outbox.jdbc.internal.store;

import static io.outbox.jdbc.internal.store.SqlExecutor.toArguments;

import io.outbox.jdbc.spi.RoutingTable;
import java.sql.Connection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.springframework.util.StringUtils;

/** Subscriptions and local topics. A change requires {@link JdbcAdminStore#lockOutbox}. */
public final class JdbcSubscriptionStore {

    private final SqlExecutor sql;
    private final String selectSubscriptions;
    private final String updateLocalTopics;

    /** For a schema whose column {@code local_topics} is comma-separated text. */
    public JdbcSubscriptionStore(SqlExecutor sql) {
        this(sql, "local_topics", "?");
    }

    /** The expressions convert the column {@code local_topics} to comma-separated text, and a parameter from it. */
    public JdbcSubscriptionStore(SqlExecutor sql, String columnToText, String parameterToColumn) {
        this.sql = sql;
        selectSubscriptions =
                "SELECT id, kind, name, topic, %s FROM io_outbox.outbox_subscription WHERE name IS NOT NULL"
                        .formatted(columnToText);
        updateLocalTopics =
                "UPDATE io_outbox.outbox_subscription SET local_topics = %s WHERE id = 0".formatted(parameterToColumn);
    }

    /** Reads in the transaction of {@code connection}, and takes no lock. */
    public RoutingTable readRoutingTable(Connection connection) {
        Set<String> localTopics = new HashSet<>();
        List<RoutingTable.Subscription> subscriptions = sql.withConnection(connection)
                .query(selectSubscriptions, row -> {
                    localTopics.addAll(StringUtils.commaDelimitedListToSet(sql.dialect.readText(row, 5)));
                    return new RoutingTable.Subscription(
                            row.getInt(1),
                            RoutingTable.Kind.valueOf(sql.readText(row, 2).toUpperCase(Locale.ROOT)),
                            sql.readText(row, 3),
                            sql.dialect.readText(row, 4));
                });
        return new RoutingTable(subscriptions, localTopics);
    }

    /** Returns an id above every id that was ever used. */
    public int findNextId() {
        return (int) sql.queryLong("SELECT max(id) + 1 FROM io_outbox.outbox_subscription");
    }

    /** Returns the earlier names of each subscription that has any, by its current name. */
    public Map<String, Set<String>> readPreviousNames() {
        return sql.queryMap(
                "SELECT name, previous_names FROM io_outbox.outbox_subscription WHERE name IS NOT NULL AND previous_names IS NOT NULL",
                row -> Map.entry(sql.readText(row, 1), StringUtils.commaDelimitedListToSet(sql.readText(row, 2))));
    }

    public void renameListener(int id, String name, Set<String> previousNames) {
        sql.update(
                "UPDATE io_outbox.outbox_subscription SET name = ?, previous_names = ? WHERE id = ?",
                name,
                String.join(",", previousNames),
                id);
    }

    /** Inserts the subscription and its lanes. */
    public void addSubscription(RoutingTable.Subscription subscription) {
        int id = subscription.id();
        sql.update(
                "INSERT INTO io_outbox.outbox_subscription (id, name, topic) VALUES (?, ?, ?)",
                id,
                subscription.name(),
                subscription.topic());
        sql.insertRows(
                "INSERT INTO io_outbox.outbox_lane (subscription, lane)",
                "(?,?)",
                IntStream.range(0, OutboxStore.LANES)
                        .mapToObj(lane -> toArguments(id, lane))
                        .toList(),
                false);
    }

    /** Requires the locks of its lanes. The id stays reserved, and {@link #purgeRemovedSubscriptions} deletes the events. */
    public void removeSubscription(int id) {
        sql.update("UPDATE io_outbox.outbox_subscription SET name = NULL, topic = NULL WHERE id = ?", id);
        RowCounts.verify(
                "delete from outbox_lane",
                OutboxStore.LANES,
                sql.deleteWhere(OutboxTable.LANE, "e.subscription = ?", id));
    }

    /** Deletes up to {@code limit} rows for each removed subscription and table, and returns their count. */
    public long purgeRemovedSubscriptions(int limit) {
        String clauses = sql.dialect.getIndexHint("PRIMARY") + " WHERE e.subscription = ? LIMIT ?";
        long deletedCount = 0;
        for (int id :
                sql.query("SELECT id FROM io_outbox.outbox_subscription WHERE name IS NULL", row -> row.getInt(1))) {
            for (OutboxTable table : List.of(OutboxTable.EVENT, OutboxTable.HELD, OutboxTable.HELD_KEY)) {
                deletedCount += sql.deleteUnlocked(table, clauses, id, limit);
            }
        }
        return deletedCount;
    }

    public void setLocalTopics(Set<String> topics) {
        sql.update(updateLocalTopics, String.join(",", topics));
    }
}
