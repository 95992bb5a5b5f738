package io.outbox.upgrade;

import static io.outbox.upgrade.Instance.DEAD_KEY;
import static io.outbox.upgrade.Instance.HELD_KEY;
import static io.outbox.upgrade.Instance.LISTENER;
import static io.outbox.upgrade.Instance.TOPIC;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.outbox.testservers.Product;
import io.outbox.testservers.TestDatabases;
import io.outbox.upgrade.Instance.Counts;
import io.outbox.upgrade.UpgradeFixture.Migration;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Upgrades from the last release on every database that it supports, or only on the one that {@code outbox.test.database} names. Its name
 * excludes it from the ordinary build; {@code .ci/upgrade} runs it.
 */
class UpgradeCheck {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final String BROKER = "broker";
    private static final int LARGE_QUEUE_ROW_COUNT = 30_000;

    static Stream<Product> getProducts() {
        return System.getProperty("outbox.test.database") == null
                ? Stream.of(Product.POSTGRESQL, Product.MYSQL, Product.MARIADB)
                : Stream.of(TestDatabases.product());
    }

    static Stream<Arguments> getProductsAndMigrations() {
        return getProducts().flatMap(product -> Stream.of(Migration.values()).map(it -> Arguments.of(product, it)));
    }

    @ParameterizedTest
    @MethodSource("getProductsAndMigrations")
    void deliversEverythingThatTheReleaseStored(Product product, Migration migration) {
        try (var fixture = new UpgradeFixture(product, migration)) {
            List<String> settings = List.of(
                    "outbox.retention=forever",
                    "outbox.retry.max-attempts=1",
                    "outbox.capture.tables=" + fixture.qualify("triggered"),
                    "outbox.capture.poll.ids.table=" + fixture.qualify("polled_by_id"),
                    "outbox.capture.poll.ids.method=id",
                    "outbox.capture.poll.ids.column=id",
                    "outbox.capture.poll.ids.interval=100ms",
                    "outbox.capture.poll.hashes.table=" + fixture.qualify("polled_by_hash"),
                    "outbox.capture.poll.hashes.method=hash",
                    "outbox.capture.poll.hashes.interval=100ms",
                    "outbox.capture.poll.hashes.sweep-interval=100ms");
            List<String> tables = List.of("triggered", "polled_by_id", "polled_by_hash");
            tables.forEach(table -> fixture.jdbc.update("INSERT INTO " + table + " VALUES (1, 1), (2, 1)"));
            var published = new ArrayList<Message>();

            // The release stores history, held and dead keys, an inbox id, subscriptions and polling progress.
            Instance release = fixture.startRelease(
                    Stream.concat(settings.stream(), Stream.of("upgrade.fail=true", "outbox.local-topics=local"))
                            .toArray(String[]::new));
            List<Message> historical = publish(release, createMessages("history", List.of("a", "b"), "old", 3));
            published.addAll(publish(release, createMessages(TOPIC, List.of("a", HELD_KEY, DEAD_KEY), "first", 3)));
            assertThat(release.processOnce("processed")).isTrue();
            waitUntilAsserted(() -> {
                assertThat(tables)
                        .allSatisfy(
                                table -> assertThat(getChanges(fixture, table)).hasSize(2));
                assertThat(release.getBacklog())
                        .containsEntry(BROKER, new Counts(false, 0, 5, 1))
                        .containsEntry(LISTENER, new Counts(false, 0, 2, 1));
            });

            // With its relay stopped, it stores queued and delayed events, recorded changes and a paused subscription.
            release.setRelayRunning(false);
            release.setPaused(LISTENER, true);
            List<String> keys = Stream.concat(
                            Stream.of("a", HELD_KEY, DEAD_KEY),
                            IntStream.range(0, 50).mapToObj(i -> "clé-" + i))
                    .toList();
            published.addAll(publish(release, createMessages(TOPIC, keys, "queued", 4)));
            published.addAll(publish(
                    release,
                    List.of(
                            new Message(TOPIC, null, "no key €", Map.of("tenant", "añejo")),
                            Message.of(TOPIC, "tombstone", null))));
            release.publishDelayed(
                    Message.of("delayed", "a", "due"), Instant.now().plusSeconds(1));
            UUID notDue = release.publishDelayed(
                    Message.of("delayed", "a", "not due"), Instant.now().plus(Duration.ofDays(30)));
            for (String table : tables) {
                fixture.jdbc.update("INSERT INTO " + table + " VALUES (3, 1)");
                fixture.jdbc.update("UPDATE " + table + " SET revision = 2 WHERE id = 1");
                fixture.jdbc.update("DELETE FROM " + table + " WHERE id = 2");
            }
            release.close();

            Instance current = fixture.upgrade(settings.toArray(String[]::new));
            published.addAll(publish(current, createMessages(TOPIC, keys, "new", 2)));
            fixture.jdbc.update("UPDATE triggered SET revision = 3 WHERE id = 1");

            assertThat(current.getLocalTopics()).containsExactly("local");
            assertThat(current.processOnce("processed")).isFalse();
            assertThat(current.processOnce("unprocessed")).isTrue();
            waitUntilAsserted(() -> assertThat(current.getBacklog()).containsEntry(BROKER, new Counts(false, 0, 8, 1)));
            assertThat(current.getBacklog().get(LISTENER).paused()).isTrue();
            assertThat(fixture.getReceived()).as("received before the pause").hasSize(6);

            current.setPaused(LISTENER, false);
            assertThat(current.retryDead(BROKER)).isOne();
            assertThat(current.retryDead(LISTENER)).isOne();
            assertThat(current.replayHistory("history")).isEqualTo(historical.size());
            waitUntilAsserted(() -> {
                assertThat(groupByKey(fixture.getDelivered(TOPIC))).isEqualTo(groupByKey(published));
                assertThat(getPayloadsByKey(fixture.getReceived())).isEqualTo(getPayloadsByKey(published));
                assertThat(groupByKey(fixture.getDelivered("history")))
                        .isEqualTo(groupByKey(Collections.nCopies(2, historical).stream()
                                .flatMap(List::stream)
                                .toList()));
                assertThat(fixture.getDelivered("delayed"))
                        .extracting(Message::payload)
                        .containsExactly("due");
                assertThat(getChanges(fixture, "triggered"))
                        .isEqualTo(Map.of(1, List.of("r1", "u2", "u3"), 2, List.of("r1", "d"), 3, List.of("c1")));
                assertThat(getChanges(fixture, "polled_by_id"))
                        .isEqualTo(Map.of(1, List.of("r1"), 2, List.of("r1"), 3, List.of("c1")));
                assertThat(getChanges(fixture, "polled_by_hash"))
                        .isEqualTo(Map.of(1, List.of("r1", "u2"), 2, List.of("r1", "d"), 3, List.of("c1")));
            });
            assertThat(current.cancelDelayed(notDue)).isTrue();
        }
    }

    @ParameterizedTest
    @MethodSource("getProductsAndMigrations")
    void runningReleaseLosesAndReordersNothing(Product product, Migration migration) throws Exception {
        try (var fixture = new UpgradeFixture(product, migration)) {
            String capture = "outbox.capture.tables=" + fixture.qualify("triggered");
            Instance release = fixture.startRelease(capture, "outbox.capture.snapshot=false");
            try (var writers = new ConcurrentWriters(fixture, release)) {
                writers.awaitIterations(30);
                waitUntilAsserted(() -> assertThat(fixture.getReceived()).isNotEmpty());

                Instance current = fixture.upgrade(capture, "outbox.capture.snapshot=false");
                writers.setPublishers(release, current);
                writers.awaitIterations(60);
                // Only the release's relay runs, and the queue has rows that the current build wrote.
                current.setRelayRunning(false);
                writers.awaitIterations(60);
                current.setRelayRunning(true);
                writers.awaitIterations(60);
                writers.setPublishers(current);
                writers.awaitIterations(10);
                release.close();
                writers.awaitIterations(30);
                writers.stop();

                Map<String, List<String>> expected = getPayloadsByKey(writers.getPublished());
                waitUntilAsserted(() -> {
                    // A repeated delivery to the sink has the same id, and is allowed.
                    assertThat(getPayloadsByKey(fixture.getDelivered(TOPIC).stream()
                                    .distinct()
                                    .toList()))
                            .isEqualTo(expected);
                    assertThat(getPayloadsByKey(fixture.getReceived())).isEqualTo(expected);
                    assertThat(getChanges(fixture, "triggered")).isEqualTo(writers.getChanges());
                });
            }
        }
    }

    @ParameterizedTest
    @MethodSource("getProducts")
    void migrationNeitherScansNorRewritesTheQueue(Product product) {
        try (var fixture = new UpgradeFixture(product, Migration.PLAIN_SQL)) {
            fixture.startRelease("outbox.relay.enabled=false")
                    .publish(createMessages("backlog", List.of("a", "b", "c"), "queued", LARGE_QUEUE_ROW_COUNT / 3));
            String queue = fixture.postgreSql ? "io_outbox.outbox_event" : "outbox_event";
            List<String> storageIds = getStorageIds(fixture, product);

            assertThat(countAccessedRows(fixture, fixture.readUpgradeScript())).isLessThan(LARGE_QUEUE_ROW_COUNT);
            assertThat(getStorageIds(fixture, product)).isNotEmpty().isEqualTo(storageIds);

            // Both measurements detect what they exclude.
            assertThat(countAccessedRows(fixture, "SELECT max(length(payload)) FROM " + queue + ";"))
                    .isGreaterThanOrEqualTo(LARGE_QUEUE_ROW_COUNT);
            fixture.jdbc.execute(fixture.postgreSql ? "VACUUM FULL " + queue : "ALTER TABLE " + queue + " FORCE");
            assertThat(getStorageIds(fixture, product)).isNotEqualTo(storageIds);
        }
    }

    /** A migration that waited for its lock indefinitely would block publishers until the open transaction ends. */
    @ParameterizedTest
    @MethodSource("getProductsAndMigrations")
    void publishingContinuesWhileMigrationWaitsForOpenTransaction(Product product, Migration migration)
            throws Exception {
        try (var fixture = new UpgradeFixture(product, migration);
                Connection connection = fixture.database.dataSource().getConnection()) {
            Instance release = fixture.startRelease("outbox.relay.enabled=false");
            connection.setAutoCommit(false);
            try (PreparedStatement statement = connection.prepareStatement(fixture.getPublishSql())) {
                statement.setString(1, "a");
                statement.setString(2, "long transaction");
                statement.execute();
            }
            String waitingSessions = fixture.postgreSql
                    ? "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' OR wait_event = 'PgSleep'"
                    : "SELECT 1 FROM information_schema.processlist WHERE state LIKE '%metadata lock%' OR state = 'User sleep'";

            var upgrade = CompletableFuture.supplyAsync(fixture::upgrade, Thread.ofPlatform()::start);
            await().atMost(TIMEOUT)
                    .until(() -> upgrade.isDone()
                            || !fixture.jdbc.queryForList(waitingSessions).isEmpty());
            CompletableFuture.runAsync(() -> release.publish(List.of(Message.of(TOPIC, "b", "short transaction"))))
                    .get(TIMEOUT.toSeconds(), SECONDS);
            connection.commit();
            upgrade.get(TIMEOUT.toSeconds(), SECONDS);

            waitUntilAsserted(() -> assertThat(fixture.getDelivered(TOPIC))
                    .extracting(Message::payload)
                    .containsExactlyInAnyOrder("long transaction", "short transaction"));
        }
    }

    /** The rows that {@code script} reads or writes: in the queue on PostgreSQL, and in any table on MySQL. */
    private static long countAccessedRows(UpgradeFixture fixture, String script) {
        if (fixture.postgreSql) {
            return Long.parseLong(fixture.runClient(script + """

                    SELECT seq_tup_read + idx_tup_fetch + n_tup_ins + n_tup_upd + n_tup_del
                    FROM pg_stat_xact_user_tables WHERE relname = 'outbox_event';
                    """));
        }
        String status =
                fixture.jdbc.queryForObject("SELECT version()", String.class).contains("MariaDB")
                        ? "information_schema"
                        : "performance_schema";
        return Long.parseLong(fixture.runClient(script + """

                SELECT sum(variable_value) FROM %s.session_status
                WHERE variable_name REGEXP '^Handler_(read|write|update|delete)';
                """.formatted(status)));
    }

    /** The identifiers of the queue's heap and indexes, which a rewrite or an index build changes. */
    private static List<String> getStorageIds(UpgradeFixture fixture, Product product) {
        return fixture.jdbc.queryForList(
                fixture.postgreSql ? """
                        SELECT relfilenode FROM pg_class WHERE oid = 'io_outbox.outbox_event'::regclass
                        OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = 'io_outbox.outbox_event'::regclass)
                        ORDER BY 1""" : """
                        SELECT index_id FROM information_schema.%1$s_indexes JOIN information_schema.%1$s_tables t USING (table_id)
                        WHERE t.name = concat(database(), '/outbox_event') ORDER BY 1""".formatted(product == Product.MYSQL ? "innodb" : "innodb_sys"),
                String.class);
    }

    /** For each row id, the operation and the new revision of its change events. Omits repeats and tombstones. */
    private static Map<Integer, List<String>> getChanges(UpgradeFixture fixture, String table) {
        return fixture.getDelivered("cdc." + fixture.qualify(table)).stream()
                .distinct()
                .filter(message -> message.payload() != null)
                .collect(groupingBy(
                        message -> JsonMapper.shared()
                                .readTree(message.key())
                                .get("id")
                                .asInt(),
                        mapping(UpgradeCheck::describeChange, toList())));
    }

    private static String describeChange(Message message) {
        JsonNode change = JsonMapper.shared().readTree(message.payload());
        return change.get("op").asString() + change.at("/after/revision").asString("");
    }

    private static List<Message> createMessages(String topic, List<String> keys, String prefix, int countPerKey) {
        return IntStream.range(0, countPerKey)
                .boxed()
                .flatMap(i -> keys.stream().map(key -> Message.of(topic, key, prefix + " " + i)))
                .toList();
    }

    /** Returns the messages as the sink must receive them, with their {@code id} header. */
    private static List<Message> publish(Instance instance, List<Message> messages) {
        List<UUID> ids = instance.publish(messages);
        return IntStream.range(0, ids.size())
                .mapToObj(i -> {
                    Message message = messages.get(i);
                    Map<String, String> headers = new HashMap<>(message.headers());
                    headers.put("id", ids.get(i).toString());
                    return new Message(message.topic(), message.key(), message.payload(), headers);
                })
                .toList();
    }

    private static Map<String, List<Message>> groupByKey(List<Message> messages) {
        return messages.stream().collect(groupingBy(message -> String.valueOf(message.key())));
    }

    private static Map<String, List<String>> getPayloadsByKey(List<Message> messages) {
        return messages.stream()
                .collect(groupingBy(message -> String.valueOf(message.key()), mapping(Message::payload, toList())));
    }

    private static void waitUntilAsserted(ThrowingRunnable assertion) {
        await().atMost(TIMEOUT).untilAsserted(assertion);
    }
}
