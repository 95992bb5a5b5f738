package io.outbox.jdbc.internal.store;

import static io.outbox.jdbc.internal.store.SqlExecutor.toArguments;

import io.outbox.Header;
import io.outbox.jdbc.spi.HeaderCodec;
import io.outbox.jdbc.spi.OutboxDiagnostics.DeliveryCount;
import io.outbox.jdbc.spi.OutboxDiagnostics.OpenTransaction;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The statements that show an operator the state of the outbox. Only {@link #addDeliveryCount} writes. A database
 * overrides the first four methods, which concern its server.
 */
public class JdbcDiagnosticsStore {

    protected final SqlExecutor sql;

    public JdbcDiagnosticsStore(SqlExecutor sql) {
        this.sql = sql;
    }

    /** Returns the GRANT statements for the privileges that the user lacks on the outbox's existing tables. */
    public List<String> findMissingGrants() {
        return List.of();
    }

    /** Returns the GRANT statement that the user needs to run the migrations, if any. */
    public Optional<String> findMissingMigrationGrant() {
        return Optional.empty();
    }

    /** Returns the GRANT statement that the user needs to see all transactions, if any. */
    public Optional<String> findMissingMonitoringGrant() {
        return Optional.empty();
    }

    /** Returns the transactions of other sessions that prevent the removal of deleted rows, oldest first. */
    public List<OpenTransaction> findTransactionsOlderThan(Duration age) {
        return List.of();
    }

    /** Returns the topics of {@code sampleSize} of the broker's events at each end of each lane, and of as many held keys. */
    public Set<String> sampleUndeliveredTopics(int sampleSize) {
        sql.dialect.preferIndexScans(sql);
        Set<String> topics = new HashSet<>(sql.query(
                "SELECT e.topic FROM (SELECT * FROM io_outbox.outbox_held_key WHERE subscription = 0 LIMIT ?) k "
                        + JdbcAdminStore.getHeadJoin(sql.dialect),
                row -> sql.readText(row, 1),
                sampleSize));
        for (String direction : List.of("ASC", "DESC")) {
            String query = """
                    SELECT DISTINCT topic FROM (
                        SELECT e.topic FROM io_outbox.outbox_event e %s
                        WHERE e.subscription = 0 AND e.lane = ? ORDER BY e.position %s LIMIT ?) sampled
                    """.formatted(sql.dialect.getIndexHint("PRIMARY"), direction);
            topics.addAll(sql.queryUnion(
                    query,
                    row -> sql.readText(row, 1),
                    IntStream.range(0, OutboxStore.LANES)
                            .mapToObj(lane -> toArguments(lane, sampleSize))
                            .toList()));
        }
        return topics;
    }

    /** Returns, for each subscription with queued events, the age of the oldest event that is first in its lane. */
    public Map<String, Duration> readOldestQueuedAges() {
        String query =
                """
                SELECT s.name, %s
                FROM io_outbox.outbox_subscription s JOIN (
                    SELECT l.subscription,
                           (SELECT e.published_at FROM io_outbox.outbox_event e %s
                            WHERE e.subscription = l.subscription AND e.lane = l.lane
                            ORDER BY e.subscription, e.lane, e.position LIMIT 1) AS published_at
                    FROM io_outbox.outbox_lane l) l ON l.subscription = s.id
                WHERE s.name IS NOT NULL AND l.published_at IS NOT NULL GROUP BY s.name
                """.formatted(sql.dialect.getAgeMicrosSql("min(l.published_at)"), sql.dialect.getIndexHint("PRIMARY"));
        sql.dialect.preferIndexScans(sql);
        return sql.queryMap(query, row -> Map.entry(sql.readText(row, 1), SqlExecutor.readAge(row, 2)));
    }

    /** Returns an empty result unless {@code id} is that of a held key's first event. */
    public Optional<HeldEventContent> findHeadContent(int subscription, String id) {
        String query = """
                SELECT k.number, e.headers, e.payload
                FROM (SELECT * FROM io_outbox.outbox_held_key WHERE subscription = ? AND head_id = ? ORDER BY number LIMIT 1) k
                """ + JdbcAdminStore.getHeadJoin(sql.dialect);
        return sql
                .query(
                        query,
                        row -> new HeldEventContent(
                                row.getLong(1), HeaderCodec.decode(id, row.getBytes(2)), row.getBytes(3)),
                        subscription,
                        id)
                .stream()
                .findFirst();
    }

    /** Returns {@code false} without waiting if another process is updating the subscription's count. */
    public boolean addDeliveryCount(int subscription, long deliveredCount) {
        String query = "SELECT 1 FROM io_outbox.outbox_tally WHERE subscription = ?";
        String now = sql.dialect.getCurrentTimeSql();
        if (sql.hasRows(query + " FOR UPDATE SKIP LOCKED", subscription)) {
            String update = "UPDATE io_outbox.outbox_tally SET delivered = delivered + ?, delivered_at = " + now
                    + " WHERE subscription = ?";
            return sql.update(update, deliveredCount, subscription) == 1;
        }
        String insert =
                "INSERT INTO io_outbox.outbox_tally (subscription, delivered, delivered_at) VALUES (?, ?, " + now + ")";
        return !sql.hasRows(query, subscription)
                && sql.dialect.insertIfAbsent(sql, insert, subscription, deliveredCount) == 1;
    }

    /** Returns the counts of the subscriptions that have ever delivered an event. */
    public Map<String, DeliveryCount> readDeliveryCounts() {
        String query = """
                SELECT s.name, t.delivered, %s
                FROM io_outbox.outbox_tally t JOIN io_outbox.outbox_subscription s ON s.id = t.subscription WHERE s.name IS NOT NULL
                """.formatted(sql.dialect.getAgeMicrosSql("t.delivered_at"));
        return sql.queryMap(
                query,
                row -> Map.entry(sql.readText(row, 1), new DeliveryCount(row.getLong(2), SqlExecutor.readAge(row, 3))));
    }

    /** A held key's number, as in {@link JdbcAdminStore#findHeads}, and the content of its first event. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and a payload is too large to copy.
    public record HeldEventContent(long number, List<Header> headers, byte @Nullable [] payload) {}
}
