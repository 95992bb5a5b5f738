package io.outbox.capture;

import static io.outbox.capture.CaptureFixture.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.capture.CaptureFixture.Event;
import io.outbox.capture.router.RouterSettings;
import io.outbox.capture.source.CaptureStatus;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.Outbox;
import io.outbox.sink.OutboxRecord;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ByteArrayResource;

class RouterTest {

    private static final String TABLE = """
            CREATE TABLE %s (id varchar(36) PRIMARY KEY, aggregatetype varchar(99), aggregateid varchar(99), payload text)""";

    @AutoClose
    private final CaptureFixture fixture = new CaptureFixture(TABLE.formatted("outboxevent"));

    private Outbox outbox;

    @Test
    void routesARowThatIsDeletedInItsTransactionAndNoneThatIsOldOrRolledBack() throws SQLException {
        fixture.execute(buildInsert("old", "order", "1"));
        startCapture();
        try (Connection committed = fixture.beginTransaction(
                        buildInsert("a", "order", "42"), "DELETE FROM outboxevent WHERE id = 'a'");
                Connection rolledBack = fixture.beginTransaction(buildInsert("b", "order", "42"))) {
            rolledBack.rollback();
            committed.commit();
        }
        fixture.execute("UPDATE outboxevent SET payload = 'other'");

        assertThat(fixture.awaitEvents())
                .map(RouterTest::formatRecord)
                .containsExactly("outbox.event.order 42 body a id=a");
        assertThat(fixture.getReceivedEvents().getFirst().record().id()).isEqualTo("a");
    }

    @Test
    void eachKeyStaysInOrderWithTwoInstances() {
        startCapture();
        startCapture();
        IntStream.range(0, 4)
                .parallel()
                .forEach(key -> IntStream.range(100, 160)
                        .forEach(n -> fixture.execute(buildInsert(key + "-" + n, "order", "k" + key))));

        List<Event> events = fixture.awaitEvents();
        for (int key = 0; key < 4; key++) {
            String text = "k" + key;
            assertThat(events.stream()
                            .filter(event -> event.key().equals(text))
                            .map(event -> event.record().id()))
                    .hasSize(60)
                    .isSorted();
        }
    }

    @Test
    void aRowThatCannotBeRoutedHoldsOnlyItsKey() {
        startCapture();
        fixture.execute(
                buildInsert("a", "no topic", "1"), buildInsert("b", "order", "1"), buildInsert("c", "order", "2"));

        waitUntil(() ->
                assertThat(listHeldErrors()).singleElement().asString().contains("outbox.event.no topic", "illegal"));
        waitUntil(() -> assertThat(fixture.getReceivedEvents()).map(Event::key).containsExactly("2"));
    }

    @Test
    void anUpdateHoldsItsKeyIfThatIsFatal() {
        startCapture("transforms.outbox.debezium.op.invalid.behavior=fatal");
        fixture.execute(buildInsert("a", "order", "1"), "UPDATE outboxevent SET payload = 'other'");

        waitUntil(() -> assertThat(listHeldErrors()).singleElement().asString().contains("was updated", "fatal"));
    }

    @Test
    void aRowThatLacksANeededColumnIsHeldAndNotSentWithNull() {
        installCapture(TriggerSettings.builder());
        fixture.execute(buildInsert("a", "order", "1"), "ALTER TABLE outboxevent ADD tenant varchar(9)");
        startCapture("transforms.outbox.table.fields.additional.placement=tenant:header");
        waitUntil(() -> assertThat(listHeldErrors()).singleElement().asString().contains("tenant"));
        assertThat(fixture.getReceivedEvents()).isEmpty();
        fixture.stopInstances();

        startCapture(
                "transforms.outbox.table.fields.additional.placement=tenant:header",
                "transforms.outbox.table.fields.additional.error.on.missing=false");
        assertThat(fixture.awaitEvents())
                .map(RouterTest::formatRecord)
                .containsExactly("outbox.event.order 1 body a id=a");
    }

    @Test
    void newMatchingTableIsRouted() {
        Capture capture = startCapture();
        fixture.execute(TABLE.formatted("outboxevent_2"));
        waitUntil(() -> assertThat(capture.list()).map(CaptureStatus::state).containsExactly("routing", "routing"));
        fixture.execute(buildInsert("a", "order", "1").replace("outboxevent", "outboxevent_2"));

        assertThat(fixture.awaitEvents()).hasSize(1);
    }

    @Test
    void rowsThatPrecedeTriggerOfNewTableAreRouted() {
        fixture.execute(buildInsert("old", "order", "1"));
        installCapture(TriggerSettings.builder());
        fixture.execute(
                TABLE.formatted("outboxevent_2"),
                buildInsert("a", "order", "2").replace("outboxevent", "outboxevent_2"));
        startCapture();
        fixture.execute(
                TABLE.formatted("staging"),
                buildInsert("b", "order", "3").replace("outboxevent", "staging"),
                "ALTER TABLE staging RENAME TO outboxevent_3");

        waitUntil(() -> assertThat(fixture.getReceivedEvents())
                .map(RouterTest::formatRecord)
                .containsExactlyInAnyOrder("outbox.event.order 2 body a id=a", "outbox.event.order 3 body b id=b"));
    }

    @Test
    void tableThatChangedFileIncludesIsNotRepeatedUntilSnapshotIsRequested() {
        fixture.execute(
                TABLE.formatted("legacy"), buildInsert("a", "order", "1").replace("outboxevent", "legacy"));
        installCapture(TriggerSettings.builder());
        Capture capture = startCapture("table.whitelist=" + fixture.schema + ".(outboxevent|legacy)");
        assertThat(fixture.awaitEvents()).isEmpty();

        assertThat(capture.snapshot(fixture.qualifyName("legacy"))).isTrue();

        assertThat(fixture.awaitEvents())
                .map(RouterTest::formatRecord)
                .containsExactly("outbox.event.order 1 body a id=a");
    }

    @Test
    void removalDropsTriggersAndSendsRecordedRows() {
        installCapture(TriggerSettings.builder());
        fixture.execute(buildInsert("a", "order", "1"));
        Capture operator = Capture.builder(outbox).build();
        assertThat(operator.list())
                .containsExactly(
                        new CaptureStatus("router", fixture.qualifyName("outboxevent"), "routing", null, List.of()));

        assertThat(operator.remove(fixture.qualifyName("outboxevent"))).isTrue();
        assertThat(fixture.listTriggers()).isEmpty();
        assertThat(operator.list()).isEmpty();
        assertThat(fixture.awaitEvents()).hasSize(1);
    }

    @Test
    void printsItsTriggersWhenItMayNotInstallThem() {
        assertThatThrownBy(() -> installCapture(TriggerSettings.builder().install(false)))
                .hasMessageContaining("TRIGGER");
        assertThat(createCapture(TriggerSettings.builder()).sql()).contains("TRIGGER", "outboxevent");
        assertThat(fixture.listTriggers()).isEmpty();
    }

    @Test
    void aWrongTableOrColumnStopsStartUpBeforeAnythingIsInstalled() {
        assertThatThrownBy(() -> startCapture("table.whitelist=nothing")).hasMessageContaining("matches no table");
        assertThatThrownBy(() -> startCapture("transforms.outbox.table.field.event.key=aggregate_id"))
                .hasMessageContainingAll("table.field.event.key", "aggregate_id", "aggregateid");
        assertThat(fixture.listTriggers()).isEmpty();
    }

    @Test
    void traceContextIsPropagated() {
        fixture.execute("ALTER TABLE outboxevent ADD tracingspancontext text");
        startCapture();
        fixture.jdbc.update(
                "INSERT INTO outboxevent VALUES ('a', 'order', '1', 'p', ?)", "#now\ntraceparent=00-ab-cd-01\n");

        assertThat(fixture.awaitEvents())
                .map(RouterTest::formatRecord)
                .containsExactly("outbox.event.order 1 p traceparent=00-ab-cd-01,id=a");
    }

    private static String buildInsert(String id, String type, String key) {
        return "INSERT INTO outboxevent VALUES ('%s', '%s', '%s', 'body %1$s')".formatted(id, type, key);
    }

    private static String formatRecord(Event event) {
        OutboxRecord record = event.record();
        return String.join(
                " ",
                record.topic(),
                event.key(),
                new String(record.payload(), UTF_8),
                record.headers().stream()
                        .map(header -> header.name() + "=" + header.text())
                        .collect(joining(",")));
    }

    private List<String> listHeldErrors() {
        return fixture.jdbc.queryForList(
                outbox.captureContext().qualifySchema("SELECT error FROM io_outbox.outbox_held_key"), String.class);
    }

    private Capture createCapture(TriggerSettings.Builder triggers, String... options) {
        String file = """
                connector.class=io.debezium.connector.postgresql.PostgresConnector
                database.server.name=shop
                table.whitelist=%s.outboxevent.*
                transforms=outbox
                transforms.outbox.type=io.debezium.transforms.outbox.EventRouter
                key.converter=org.apache.kafka.connect.storage.StringConverter
                value.converter=org.apache.kafka.connect.storage.StringConverter
                """.formatted(fixture.schema) + String.join("\n", options);
        outbox = fixture.createOutbox();
        return Capture.builder(outbox)
                .triggers(triggers.build())
                .router(new RouterSettings(new ByteArrayResource(file.getBytes(UTF_8)), null))
                .build();
    }

    private Capture installCapture(TriggerSettings.Builder triggers, String... options) {
        Capture capture = createCapture(triggers, options);
        capture.start();
        return capture;
    }

    private Capture startCapture(String... options) {
        Capture capture =
                installCapture(TriggerSettings.builder().checkInterval(CaptureFixture.SHORT_INTERVAL), options);
        outbox.startRelay();
        return capture;
    }
}
