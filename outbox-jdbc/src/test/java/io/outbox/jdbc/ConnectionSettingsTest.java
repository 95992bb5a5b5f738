package io.outbox.jdbc;

import static io.outbox.OutboxAdmin.BROKER;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static java.time.temporal.ChronoUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import io.outbox.HeldEvent;
import io.outbox.OutboxEvent;
import io.outbox.Replay;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Text, bytes and times under each driver, with the JVM, the session and the server in three time zones. */
@ParameterizedClass
@MethodSource("provideConnectionSettings")
class ConnectionSettingsTest {

    private static final TimeZone ORIGINAL_TIME_ZONE = TimeZone.getDefault();
    private static final Locale ORIGINAL_LOCALE = Locale.getDefault();
    private static final Duration HALF_AN_HOUR = Duration.ofMinutes(30);
    private static final OutboxEvent EVENT = OutboxEvent.to("orders").key("k");

    private final OutboxFixture fixture;

    ConnectionSettingsTest(String driver, String parameters, String initSql) {
        Database database = TestDatabases.isH2()
                ? TestDatabases.newH2Database(parameters)
                : TestDatabases.newDatabase().with(parameters);
        fixture = new OutboxFixture(
                new Database(
                        database.url().replaceFirst("jdbc:\\w+", "jdbc:" + driver),
                        database.user(),
                        database.password()),
                pool -> pool.setConnectionInitSql(initSql),
                builder ->
                        builder.retention(Retention.FOREVER).retry(new RetrySettings(5, HALF_AN_HOUR, HALF_AN_HOUR)));
    }

    static Stream<String[]> provideConnectionSettings() {
        String timeZoneSql = "SET time_zone = '-08:00'";
        String nonDefaultModeSql = timeZoneSql + ", sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES', sql_safe_updates = 1";
        return TestSqlDialect.selectByDatabase(
                Stream.<String[]>of(
                        new String[] {"postgresql", "preferQueryMode=extended", "SET TIME ZONE 'America/Los_Angeles'"},
                        new String[] {"postgresql", "prepareThreshold=1", "SELECT 1"},
                        new String[] {"postgresql", "preferQueryMode=simple", "SELECT 1"}),
                Stream.of(
                        new String[] {"mysql", "characterEncoding=latin1&useAffectedRows=true", timeZoneSql},
                        new String[] {"mysql", "useServerPrepStmts=true", nonDefaultModeSql},
                        new String[] {"mariadb", "useAffectedRows=true", nonDefaultModeSql},
                        new String[] {"mariadb", "useServerPrepStmts=true", timeZoneSql}),
                Stream.of(
                                "",
                                ";MODE=PostgreSQL;DATABASE_TO_LOWER=TRUE;DEFAULT_NULL_ORDERING=HIGH",
                                ";MODE=MySQL;IGNORECASE=TRUE")
                        .map(settings -> new String[] {"h2", settings, "SET TIME ZONE 'America/Los_Angeles'"}));
    }

    @BeforeAll
    static void setJvmTimeZoneAndLocale() {
        // Turkish case mapping, and digits that are not ASCII.
        Locale.setDefault(Locale.forLanguageTag("tr-TR-u-nu-arab"));
        TimeZone.setDefault(TimeZone.getTimeZone("Pacific/Kiritimati"));
    }

    @AfterAll
    static void restoreJvmTimeZoneAndLocale() {
        Locale.setDefault(ORIGINAL_LOCALE);
        TimeZone.setDefault(ORIGINAL_TIME_ZONE);
    }

    @AfterEach
    void closeFixture() {
        fixture.close();
    }

    @Test
    void keysThatDifferOnlyInCaseAccentsOrTrailingSpacesAreDistinct() {
        List<String> similarKeys = List.of("Key🐎", "key🐎 ", "kéy🐎", "key🐴", "key🐎\0", "key?");
        fixture.sink.rejectBadPayloads();
        fixture.commitEvents("key🐎", "bad", "behind");
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(fixture.getBrokerBacklog().held()).isEqualTo(2));
        similarKeys.forEach(key -> fixture.commitEvents(key, key));
        fixture.transactionTemplate.execute(_ -> fixture.publisher.publish("Orders", "key🐎", "other topic"));

        waitUntil(
                () -> assertThat(fixture.countRows("io_outbox.outbox_history")).isEqualTo(similarKeys.size() + 1));
        assertThat(fixture.sink.getPayloads()).containsAll(similarKeys);
        assertThat(fixture.admin.held(BROKER, null, 10).events())
                .extracting(HeldEvent::key, HeldEvent::followers)
                .containsExactly(tuple("key🐎", 1L));
        assertThat(fixture.admin.replay(Replay.into(BROKER).key("Key🐎"), _ -> {}))
                .isOne();
        assertThat(fixture.admin.erase("orders", "key🐎")).isEqualTo(2);
        assertThat(fixture.transactionTemplate.<List<String>>execute(
                        _ -> fixture.outbox.inbox().once("c", similarKeys, id -> id, _ -> {})))
                .isEqualTo(similarKeys);
    }

    @Test
    void allByteValuesArePreservedInEveryTable() {
        byte[] bytes = new byte[256];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) i;
        }
        UUID id = fixture.transactionTemplate.execute(_ -> fixture.publisher.publish(
                EVENT.header("🐎", bytes).payload(bytes).deliverAt(Instant.EPOCH)));
        fixture.sink.outcomeFunction = _ -> new Outcome.Refused("🐎 \\ ' ?");
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(fixture.admin.held(BROKER, null, 1).events())
                .extracting(HeldEvent::error)
                .containsExactly("🐎 \\ ' ?"));
        fixture.sink.acceptAllRecords();
        assertThat(fixture.admin.retry(BROKER, id.toString())).isTrue();
        fixture.drainQueue();
        fixture.admin.replay(Replay.into(BROKER), _ -> {});
        fixture.drainQueue();

        assertThat(fixture.sink.deliveredRecords)
                .extracting(OutboxRecord::payload)
                .containsExactly(bytes, bytes);
        assertThat(fixture.sink.deliveredRecords)
                .extracting(
                        record -> record.headers().getLast().name(),
                        record -> record.headers().getLast().value())
                .containsOnly(tuple("🐎", bytes));
    }

    @Test
    void timestampsAreIndependentOfTimeZones() {
        Instant now = Instant.now();
        fixture.sink.rejectBadPayloads();
        List<UUID> delayedIds = fixture.transactionTemplate.execute(_ -> {
            fixture.publisher.publish(EVENT.payload("long due").deliverAt(Instant.parse("1000-01-02T00:00:00Z")));
            fixture.publisher.publish(EVENT.payload("due").deliverAt(now.minus(HALF_AN_HOUR)));
            fixture.publisher.publish(EVENT.key("stopped").payload("bad"));
            return Stream.of(now.plus(HALF_AN_HOUR), Instant.parse("9999-12-30T00:00:00Z"))
                    .map(due -> fixture.publisher.publish(EVENT.payload("early").deliverAt(due)))
                    .toList();
        });
        fixture.outbox.startRelay();

        waitUntil(
                () -> assertThat(fixture.countRows("io_outbox.outbox_history")).isEqualTo(2));
        waitUntil(() -> assertThat(fixture.getBrokerBacklog().held()).isOne());
        assertThat(fixture.sink.getPayloads()).containsExactly("long due", "due");
        HeldEvent held = fixture.admin.held(BROKER, null, 1).events().getFirst();
        assertThat(held.publishedAt()).isCloseTo(now, within(5, MINUTES));
        assertThat(held.nextTry()).isBetween(now.plus(Duration.ofMinutes(10)), now.plus(Duration.ofMinutes(50)));
        assertThat(fixture.getBrokerBacklog().oldestAge()).isPositive().isLessThan(HALF_AN_HOUR);
        assertThat(fixture.admin.replay(
                        Replay.into(BROKER).from(now.minus(HALF_AN_HOUR)).until(now.plus(HALF_AN_HOUR)), _ -> {}))
                .isEqualTo(2);
        assertThat(delayedIds).allMatch(fixture.admin::cancel).noneMatch(fixture.admin::cancel);
    }
}
