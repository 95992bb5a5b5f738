package io.outbox.jdbc.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/** The heartbeats in {@code outbox_instance}, and the queries that detect events which are due and not delivered. */
public record JdbcMonitoringStore(SqlExecutor sql) {

    private static final int DELAYED_SAMPLE_SIZE = 1000;

    /** Returns running and stopped instances, the latest heartbeat first. */
    public List<Instance> listInstances() {
        return sql.query(
                "SELECT id, name, subscriptions, policy, problems, stopped, %s FROM io_outbox.outbox_instance ORDER BY heartbeat_at DESC"
                        .formatted(sql.dialect.getAgeMicrosSql("heartbeat_at")),
                row -> new Instance(
                        row.getLong(1),
                        new String(row.getBytes(2), UTF_8),
                        StringUtils.commaDelimitedListToSet(sql.readText(row, 3)).stream()
                                .map(Integer::valueOf)
                                .collect(Collectors.toSet()),
                        sql.readText(row, 4),
                        decodeProblems(row.getBytes(5)),
                        row.getBoolean(6),
                        SqlExecutor.readAge(row, 7)));
    }

    /** Ignores {@code heartbeatAge}, and stores the current time. */
    public void saveHeartbeat(Instance instance) {
        String now = sql.dialect.getCurrentTimeSql();
        Object[] values = {
            instance.name().getBytes(UTF_8),
            StringUtils.collectionToCommaDelimitedString(instance.subscriptionIds()),
            instance.policy(),
            encodeProblems(instance.problems()),
            instance.stopped(),
            instance.id()
        };
        if (sql.update(
                        "UPDATE io_outbox.outbox_instance SET name = ?, subscriptions = ?, policy = ?, problems = ?, stopped = ?, heartbeat_at = %s WHERE id = ?"
                                .formatted(now),
                        values)
                == 0) {
            sql.update(
                    "INSERT INTO io_outbox.outbox_instance (name, subscriptions, policy, problems, stopped, id, heartbeat_at) VALUES (?, ?, ?, ?, ?, ?, %s)"
                            .formatted(now),
                    values);
        }
    }

    public void deleteInstance(long id) {
        sql.update("DELETE FROM io_outbox.outbox_instance WHERE id = ?", id);
    }

    /** Changes no row, and fails if the database or the session is read-only. */
    public void verifyWritable() {
        sql.update("UPDATE io_outbox.outbox_info SET version = version WHERE singleton = false");
    }

    /** Returns the first queued event of each lane that is not paused. */
    public List<LaneHead> listLaneHeads() {
        String query = """
                SELECT h.subscription, h.lane, h.position, %s
                FROM (SELECT l.subscription, l.lane,
                             (SELECT e.position FROM io_outbox.outbox_event e %2$s
                              WHERE e.subscription = l.subscription AND e.lane = l.lane
                              ORDER BY e.subscription, e.lane, e.position LIMIT 1) AS position
                      FROM io_outbox.outbox_lane l WHERE l.paused = false) h
                WHERE h.position IS NOT NULL
                """.formatted(sql.dialect.getAgeMicrosSql("""
                (SELECT e.published_at FROM io_outbox.outbox_event e
                 WHERE e.subscription = h.subscription AND e.lane = h.lane AND e.position = h.position)"""), sql.dialect.getIndexHint("PRIMARY"));
        sql.dialect.preferIndexScans(sql);
        return sql.query(
                query, row -> new LaneHead(row.getInt(1), row.getInt(2), row.getLong(3), SqlExecutor.readAge(row, 4)));
    }

    /** Returns the time for which each topic's first delayed event is overdue, from a sample of those due within {@code horizon}. */
    public Map<String, Duration> sampleOverdueTimes(Duration horizon) {
        String query = """
                SELECT d.topic, %s FROM (
                    SELECT e.topic, e.due_at FROM io_outbox.outbox_delayed e WHERE e.due_at <= %s ORDER BY e.due_at LIMIT ?) d
                GROUP BY d.topic
                """.formatted(sql.dialect.getAgeMicrosSql("min(d.due_at)"), sql.dialect.getTimeAfterSql("?"));
        return sql.queryMap(
                query,
                row -> Map.entry(sql.readText(row, 1), SqlExecutor.readAge(row, 2)),
                1000 * horizon.toMillis(),
                DELAYED_SAMPLE_SIZE);
    }

    /** Bytes, because an error message can contain characters that the database's encoding lacks. */
    private static byte[] encodeProblems(Map<String, String> problems) {
        return problems.entrySet().stream()
                .flatMap(problem -> Stream.of(problem.getKey(), problem.getValue()))
                .map(text -> text.replace('\0', ' '))
                .collect(Collectors.joining("\0"))
                .getBytes(UTF_8);
    }

    private static Map<String, String> decodeProblems(byte[] bytes) {
        String[] texts = new String(bytes, UTF_8).split("\0", -1);
        Map<String, String> problems = new TreeMap<>();
        for (int i = 0; i + 1 < texts.length; i += 2) {
            problems.put(texts[i], texts[i + 1]);
        }
        return problems;
    }

    /**
     * One relay.
     *
     * @param policy the stored settings that it applies
     * @param problems the cause of each outage and stall, by subscription or task name
     */
    public record Instance(
            long id,
            String name,
            Set<Integer> subscriptionIds,
            String policy,
            Map<String, String> problems,
            boolean stopped,
            Duration heartbeatAge) {

        public static final Duration HEARTBEAT_TIMEOUT = Duration.ofSeconds(30);

        public boolean isLive() {
            return !stopped && heartbeatAge.compareTo(HEARTBEAT_TIMEOUT) < 0;
        }
    }

    public record LaneHead(int subscription, int lane, long position, Duration age) {}
}
