package io.outbox.capture;

import static io.outbox.capture.CaptureFixture.waitUntil;
import static io.outbox.capture.poll.PollMethod.FLAG;
import static io.outbox.capture.poll.PollMethod.HASH;
import static io.outbox.capture.poll.PollMethod.ID;
import static io.outbox.capture.poll.PollMethod.TIMESTAMP;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.capture.CaptureFixture.Event;
import io.outbox.capture.poll.PollMethod;
import io.outbox.capture.poll.PollSettings;
import io.outbox.capture.source.CaptureStatus;
import io.outbox.jdbc.Outbox;
import io.outbox.testservers.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

class PollingTest {

    private static final String TABLE = """
            CREATE TABLE item (id bigint PRIMARY KEY, note varchar(20), changed timestamp NULL,
                               version int DEFAULT 0, sent boolean NOT NULL DEFAULT false)""";
    private static final Duration ONE_DAY = Duration.ofDays(1);

    @AutoClose
    private final CaptureFixture fixture = new CaptureFixture(TABLE);

    @ParameterizedTest
    @EnumSource
    void aRowThatCommitsLateWithALowerValueIsSentOnce(PollMethod method) throws SQLException {
        startCapture(createSource(method));
        try (Connection late = fixture.beginTransaction(buildInsert(1))) {
            fixture.execute(buildInsert(2));
            assertEvents("c 2");
            late.commit();
        }
        assertEvents("c 1", "c 2");
        fixture.execute(buildInsert(3));
        assertEvents("c 1", "c 2", "c 3");
    }

    @ParameterizedTest
    @EnumSource(names = {"ID", "TIMESTAMP"})
    void rescanFindsLateCommitWithoutFullScan(PollMethod method) throws SQLException {
        Outbox outbox = installCapture(createSource(method).sweepInterval(ONE_DAY));
        try (Connection late = fixture.beginTransaction(buildInsert(1))) {
            fixture.execute(buildInsert(2));
            outbox.startRelay();
            assertEvents("c 2");
            outbox.stopRelay();
            late.commit();
        }
        outbox.startRelay();
        assertEvents("c 1", "c 2");
    }

    @ParameterizedTest
    @EnumSource(names = {"ID", "TIMESTAMP"})
    void fullScanFindsRowBelowCursor(PollMethod method) {
        fixture.execute(buildInsert(50));
        startCapture(createSource(method));
        fixture.execute(buildInsert(1));

        assertEvents("c 1", "r 50");
    }

    @Test
    void equalTimestampsSpanPages() {
        startCapture(createSource(TIMESTAMP).batchSize(3).sweepInterval(ONE_DAY));
        fixture.execute(IntStream.range(10, 30)
                .mapToObj(id -> "(" + id + ", '2020-01-01')")
                .collect(joining(", ", "INSERT INTO item (id, changed) VALUES ", "")));

        assertEvents(IntStream.range(10, 30).mapToObj(id -> "c " + id).toArray(String[]::new));
    }

    @Test
    void anUpdateThatKeepsItsTimestampOrHasNoneIsSent() {
        fixture.execute(buildInsert(1), "INSERT INTO item (id) VALUES (2)");
        startCapture(createSource(TIMESTAMP));
        fixture.execute("UPDATE item SET note = 'new'");

        assertEvents("r 1", "u 1", "r 2", "u 2");
    }

    @ParameterizedTest
    @EnumSource(names = {"ID", "TIMESTAMP"})
    void hashesOfDeletedRowsAreDeletedWithoutEvent(PollMethod method) {
        fixture.execute(buildInsert(1), buildInsert(2));
        Outbox outbox = startCapture(createSource(method));
        fixture.execute("DELETE FROM item WHERE id = 1");

        waitUntil(() -> assertThat(countRowHashes(outbox)).isOne());
        assertEvents("r 1", "r 2");
    }

    @Test
    void hashesShowEveryKindOfChangeInAViewWithACompositeKey() {
        fixture.execute(
                buildInsert(1),
                buildInsert(2),
                buildInsert(3),
                "CREATE VIEW \"My View\" AS SELECT concat('k''', id) AS \"A.b\", version, note, changed FROM item");
        startCapture(createSettings("My View", HASH)
                .key(List.of("A.b", "version"))
                .excludeColumns(List.of("changed"))
                .batchSize(2));
        waitUntil(() -> assertThat(fixture.getReceivedEvents()).hasSize(3));
        fixture.takeEvents();
        fixture.execute(
                "UPDATE item SET note = 'é' WHERE id = 1",
                "UPDATE item SET changed = NULL WHERE id = 2",
                "DELETE FROM item WHERE id = 3",
                buildInsert(4));

        waitUntil(() -> assertThat(fixture.getReceivedEvents()).hasSize(4));
        assertThat(fixture.getReceivedEvents().getFirst().record().topic())
                .isEqualTo("cdc." + fixture.qualifyName("My_View"));
        assertThat(fixture.takeSummary())
                .containsExactly(
                        "u {A.b:k'1,version:1} {A.b:k'1,version:1,note:é}",
                        "d {A.b:k'3,version:3} {A.b:k'3,version:3}",
                        "tombstone {A.b:k'3,version:3}",
                        "c {A.b:k'4,version:4} {A.b:k'4,version:4,note:null}");
    }

    @ParameterizedTest
    @EnumSource(names = {"ID", "HASH"})
    void withoutASnapshotOnlyLaterChangesAreSentAlsoAfterARestart(PollMethod method) {
        fixture.execute(buildInsert(1), buildInsert(2), buildInsert(3));
        installCapture(createSource(method).snapshot(false).batchSize(1));
        fixture.execute(buildInsert(4));
        startCapture(createSource(method).snapshot(false));
        assertEvents("c 4");
        fixture.stopInstances();
        fixture.execute(buildInsert(5));
        startCapture(createSource(method));

        assertEvents("c 4", "c 5");
    }

    @ParameterizedTest
    @EnumSource(names = {"ID", "HASH", "FLAG"})
    void largeRowsGoInSeveralBatches(PollMethod method) {
        fixture.execute("ALTER TABLE item ADD body " + (fixture.postgres ? "text" : "longtext"));
        IntStream.range(10, 24)
                .forEach(id -> fixture.execute("INSERT INTO item (id, body) VALUES (" + id + ", repeat('x', 900000))"));
        startCapture(createSource(method));

        assertEvents(IntStream.range(10, 24)
                .mapToObj(id -> (method == FLAG ? "c " : "r ") + id)
                .toArray(String[]::new));
        assertThat(fixture.getReceivedEvents())
                .allSatisfy(event ->
                        assertThat(event.value().at("/after/body").asString()).hasSize(900000));
    }

    @ParameterizedTest
    @EnumSource(names = {"TIMESTAMP", "HASH"})
    void twoInstancesKeepAReplicaExactUnderConcurrentWrites(PollMethod method) {
        startCapture(createSource(method).batchSize(7));
        startCapture(createSource(method).batchSize(7));
        IntStream.range(0, 3).parallel().forEach(writer -> {
            Random random = new Random(writer);
            for (int i = 0; i < 150; i++) {
                int id = random.nextInt(15) * 3 + writer;
                String change = " SET version = " + i + ", changed = '2020-01-" + (10 + random.nextInt(9))
                        + "' WHERE id = " + id;
                if (method == HASH && random.nextInt(4) == 0) {
                    fixture.execute("DELETE FROM item WHERE id = " + id);
                } else if (fixture.jdbc.update("UPDATE item" + change) == 0) {
                    fixture.execute("INSERT INTO item (id, version) VALUES (" + id + ", " + i + ")");
                }
            }
        });

        Map<String, Integer> table = new HashMap<>();
        fixture.jdbc.query("SELECT id, version FROM item", row -> {
            table.put("{\"id\":" + row.getLong(1) + "}", row.getInt(2));
        });
        waitUntil(() -> {
            Map<String, Integer> replica = new HashMap<>();
            fixture.buildReplica()
                    .forEach((key, row) -> replica.put(key, row.get("version").asInt()));
            assertThat(replica).isEqualTo(table);
        });
        Map<String, Integer> last = new HashMap<>();
        for (Event event : fixture.getReceivedEvents()) {
            if (event.op().matches("[cu]")) {
                int version = event.value().at("/after/version").asInt();
                assertThat(version).isGreaterThan(last.getOrDefault(event.key(), -1));
                last.put(event.key(), version);
            }
        }
    }

    @Test
    void aFlagIsSetAndALockedRowWaitsForItsWriter() throws SQLException {
        fixture.execute(buildInsert(1), buildInsert(2));
        try (Connection writer = fixture.beginTransaction("UPDATE item SET note = 'new' WHERE id = 1")) {
            startCapture(createSource(FLAG));
            assertEvents("c 2");
            writer.commit();
        }
        assertEvents("c 1", "c 2");
        assertThat(fixture.getReceivedEvents()
                        .getLast()
                        .value()
                        .at("/after/note")
                        .asString())
                .isEqualTo("new");
        assertThat(fixture.jdbc.queryForList("SELECT sent FROM item", Boolean.class))
                .containsExactly(true, true);

        fixture.execute("UPDATE item SET sent = false WHERE id = 2");
        assertEvents("c 1", "c 2", "c 2");
        assertThat(fixture.getReceivedEvents())
                .map(event -> event.record().id())
                .doesNotHaveDuplicates();
    }

    @Test
    void aFlagCanBeAStatusOrATime() {
        if (fixture.postgres) {
            fixture.execute("CREATE TYPE state AS ENUM ('DRAFT', 'NEW', 'IT''S SENT')");
        }
        fixture.execute(
                "CREATE TABLE job (id int PRIMARY KEY, state "
                        + (fixture.postgres ? "state" : "enum('DRAFT', 'NEW', 'IT''S SENT')") + ")",
                "INSERT INTO job VALUES (1, 'NEW'), (2, 'DRAFT')",
                buildInsert(3),
                "INSERT INTO item (id) VALUES (4)");
        startCapture(createSettings("job", FLAG).column("state").flagValues("NEW", "IT'S SENT"));
        startCapture(createSettings("item", FLAG).column("changed"));

        assertEvents("c 1", "c 4");
        assertThat(fixture.jdbc.queryForList("SELECT state FROM job ORDER BY id", String.class))
                .containsExactly("IT'S SENT", "DRAFT");
        assertThat(fixture.jdbc.queryForList("SELECT id FROM item WHERE changed IS NULL"))
                .isEmpty();
    }

    @Test
    void otherDatabaseNeedsOnlySelectAndRecoversFromOutage() {
        try (CaptureFixture other = new CaptureFixture(TABLE, buildInsert(1))) {
            String user = "reader" + Long.toHexString(System.nanoTime());
            other.execute(
                    "CREATE USER " + user + (other.postgres ? " PASSWORD" : " IDENTIFIED BY") + " 'secret'",
                    "GRANT SELECT ON item TO " + user);
            AtomicBoolean down = new AtomicBoolean();
            DataSource reader =
                    new DelegatingDataSource(new Database(other.database.url(), user, "secret").dataSource()) {
                        @Override
                        public Connection getConnection() throws SQLException {
                            if (down.get()) {
                                throw new SQLException("It is down", "08001");
                            }
                            return super.getConnection();
                        }
                    };
            var source = PollSettings.builder("other", other.qualifyName("item"), HASH)
                    .interval(Duration.ofMillis(50))
                    .dataSource(reader);
            startCapture(source);
            assertEvents("r 1");
            fixture.stopInstances();

            down.set(true);
            Outbox restarted = startCapture(source);
            assertThat(listStatuses(restarted))
                    .singleElement()
                    .extracting(CaptureStatus::problem)
                    .asString()
                    .contains("It is down");
            other.execute(buildInsert(2));
            down.set(false);
            assertEvents("r 1", "c 2");
            assertThat(listStatuses(restarted).getFirst().problem()).isNull();
        }
    }

    @Test
    void failedFlagCommitRepeatsEventIds() throws SQLException {
        try (CaptureFixture other = new CaptureFixture(TABLE);
                Connection connection = other.database.dataSource().getConnection()) {
            AtomicInteger commitsToFail = new AtomicInteger();
            Connection failing = (Connection) java.lang.reflect.Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {Connection.class}, (_, method, arguments) -> {
                        if (method.getName().equals("commit") && commitsToFail.getAndDecrement() > 0) {
                            throw new SQLException("The commit failed", "08006");
                        }
                        return method.invoke(connection, arguments);
                    });
            Outbox outbox = installCapture(PollSettings.builder("other", other.qualifyName("item"), FLAG)
                    .column("sent")
                    .interval(Duration.ofMillis(20))
                    .dataSource(new SingleConnectionDataSource(failing, true)));
            other.execute(buildInsert(1));
            commitsToFail.set(1);
            outbox.startRelay();

            assertEvents("c 1", "c 1");
            assertThat(fixture.getReceivedEvents().getFirst().record().id())
                    .isEqualTo(fixture.getReceivedEvents().getLast().record().id());
            waitUntil(() -> assertThat(other.jdbc.queryForObject("SELECT sent FROM item", Boolean.class))
                    .isTrue());
            fixture.stopInstances();
        }
    }

    @Test
    void progressIsNotSavedWithoutItsEvents() {
        Outbox outbox = installCapture(createSource(ID));
        String events = outbox.captureContext().qualifySchema("io_outbox.outbox_event");
        fixture.execute("ALTER TABLE " + events + " ADD CONSTRAINT nothing CHECK (subscription = 99)", buildInsert(1));
        outbox.startRelay();
        waitUntil(() -> assertThat(listStatuses(outbox).getFirst().problem()).contains("nothing"));
        outbox.stopRelay();
        fixture.execute("ALTER TABLE " + events + " DROP CONSTRAINT nothing");
        outbox.startRelay();

        assertEvents("c 1");
    }

    @Test
    void aNewColumnIsInTheNextEvent() {
        startCapture(createSource(ID));
        fixture.execute("ALTER TABLE item ADD colour varchar(9) DEFAULT 'red'", buildInsert(1));

        assertEvents("c 1");
        assertThat(fixture.getReceivedEvents()
                        .getFirst()
                        .value()
                        .at("/after/colour")
                        .asString())
                .isEqualTo("red");
    }

    @Test
    void removalDeletesStateAndAllowsReusingName() {
        fixture.execute(buildInsert(1));
        Outbox outbox = installCapture(createSource(ID));
        assertThatThrownBy(() -> installCapture(createSource(HASH)))
                .hasMessageContainingAll("has been polling", "new name");

        assertThat(Capture.builder(outbox).build().remove("item")).isTrue();
        assertThat(listStatuses(outbox)).isEmpty();
        assertThat(countRowHashes(outbox)).isZero();
        startCapture(createSource(HASH));
        assertEvents("r 1", "r 1");
    }

    @Test
    void invalidSettingIsRejectedByName() {
        fixture.execute(buildInsert(1), buildInsert(2), "CREATE VIEW v AS SELECT * FROM item");
        Map<PollSettings.Builder, String> expectedErrors = Map.of(
                PollSettings.builder("a", "item", HASH), "poll.a.table is item, which is no table or view",
                createSettings("item", ID).column("ID"), "poll.item.column contains ID, but the columns",
                createSettings("v", HASH), "poll.v.key is required",
                createSettings("v", HASH).key(List.of("note")), "which is null",
                createSettings("v", HASH).key(List.of("sent")).batchSize(1), "duplicated",
                createSource(HASH).excludeColumns(List.of("id")), "part of the key",
                createSource(HASH).column("id"), "poll.item.column is required by every method but hash",
                createSource(FLAG).column("note"), "poll.item.pending is required",
                createSource(FLAG).flagValues("false", "false"), "does not mark its rows as done",
                createSource(FLAG).flagValues("new", null), "poll.item.pending is \"new\"");

        expectedErrors.forEach((source, message) ->
                assertThatThrownBy(() -> installCapture(source)).hasMessageContaining(message));
        assertThat(fixture.awaitEvents()).isEmpty();
    }

    private static String buildInsert(int id) {
        return "INSERT INTO item (id, changed, version) VALUES (%d, '2020-01-01 00:00:%1$02d', %1$d)".formatted(id);
    }

    private PollSettings.Builder createSettings(String table, PollMethod method) {
        return PollSettings.builder(table.replace(' ', '-'), fixture.qualifyName(table), method)
                .interval(Duration.ofMillis(20));
    }

    private PollSettings.Builder createSource(PollMethod method) {
        return createSettings("item", method)
                .column(
                        switch (method) {
                            case ID -> "id";
                            case TIMESTAMP -> "changed";
                            case VERSION -> "version";
                            case FLAG -> "sent";
                            case HASH -> null;
                        });
    }

    private Outbox installCapture(PollSettings.Builder source) {
        Outbox outbox = fixture.createOutbox();
        Capture.builder(outbox).poll(source.build()).build().start();
        return outbox;
    }

    private Outbox startCapture(PollSettings.Builder source) {
        Outbox outbox = installCapture(source);
        outbox.startRelay();
        return outbox;
    }

    private static List<CaptureStatus> listStatuses(Outbox outbox) {
        return Capture.builder(outbox).build().list();
    }

    private int countRowHashes(Outbox outbox) {
        return fixture.jdbc.queryForObject(
                outbox.captureContext().qualifySchema("SELECT count(*) FROM io_outbox.outbox_row_hash"), Integer.class);
    }

    /** Each event's operation and id, by id, and in order for each. */
    private void assertEvents(String... events) {
        waitUntil(() -> assertThat(fixture.getReceivedEvents().stream()
                        .sorted(Comparator.comparing(Event::key))
                        .map(event -> event.op() + " " + event.key().replaceAll("\\D", "")))
                .containsExactly(events));
    }
}
