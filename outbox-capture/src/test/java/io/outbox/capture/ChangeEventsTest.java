package io.outbox.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.capture.change.Operation;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ChangeEventsTest {

    @AutoClose
    private final CaptureFixture fixture =
            new CaptureFixture("CREATE TABLE item (id int PRIMARY KEY, name varchar(50))");

    @Test
    void insertsUpdatesAndDeletesBecomeEventsAndADeleteHasATombstone() {
        fixture.startCapture("item");

        fixture.execute("INSERT INTO item VALUES (1, 'a')", "UPDATE item SET name = 'b'", "DELETE FROM item");

        List<CaptureFixture.Event> events = fixture.awaitEvents();
        assertThat(events)
                .map(CaptureFixture.Event::toString)
                .containsExactly(
                        "c {id:1} {id:1,name:a}",
                        "u {id:1} {id:1,name:a} {id:1,name:b}",
                        "d {id:1} {id:1,name:b}",
                        "tombstone {id:1}");
        assertThat(events).map(event -> event.record().topic()).containsOnly("cdc." + fixture.qualifyName("item"));
        assertThat(events).map(event -> UUID.fromString(event.record().id())).doesNotHaveDuplicates();
        JsonNode value = events.getFirst().value();
        assertThat(value.propertyNames()).contains("before", "after", "source", "op", "ts_ms");
        assertThat(value.at("/source/table").asString()).isEqualTo("item");
        assertThat(value.at("/source/db").asString()).isEqualTo(fixture.database.name());
        assertThat(value.at("/source/ts_ms").asLong())
                .isBetween(
                        value.get("ts_ms").asLong() - 600_000,
                        value.get("ts_ms").asLong());
    }

    @Test
    void rolledBackChangeProducesNoEvent() throws SQLException {
        fixture.startCapture("item");

        try (Connection rolledBack = fixture.beginTransaction("INSERT INTO item VALUES (1, 'a')");
                Connection partiallyRolledBack = fixture.beginTransaction(
                        "INSERT INTO item VALUES (2, 'b')",
                        "SAVEPOINT s",
                        "INSERT INTO item VALUES (3, 'c')",
                        "ROLLBACK TO s")) {
            rolledBack.rollback();
            partiallyRolledBack.commit();
        }

        assertThat(fixture.takeSummary()).containsExactly("c {id:2} {id:2,name:b}");
    }

    @Test
    void aChangedKeyIsADeleteAndAnInsert() {
        fixture.execute(
                "CREATE TABLE line (n int, ord varchar(9), v int, PRIMARY KEY (ord, n))",
                "INSERT INTO line VALUES (1, 'x', 0)");
        fixture.startCapture(fixture.createSettings("line").snapshot(false));

        fixture.execute("UPDATE line SET n = 2");

        assertThat(fixture.takeSummary())
                .containsExactly(
                        "d {ord:x,n:1} {n:1,ord:x,v:0}", "tombstone {ord:x,n:1}", "c {ord:x,n:2} {n:2,ord:x,v:0}");
    }

    @Test
    void aTableWithoutAKeyHasEventsWithoutOne() {
        fixture.execute("CREATE TABLE log (v int)", "INSERT INTO log VALUES (1)");
        fixture.startCapture("log");

        fixture.execute("DELETE FROM log");

        assertThat(fixture.takeSummary()).containsExactlyInAnyOrder("r null {v:1}", "d null {v:1}");
    }

    @Test
    void namesAndValuesStayText() {
        fixture.execute(
                "CREATE TABLE \"Order Lines;--%s?\" (\"Line Id\" int PRIMARY KEY, \"sélect?%d\" text)"
                        + (fixture.postgres ? "" : " CHARACTER SET utf8mb4"),
                "INSERT INTO \"Order Lines;--%s?\" VALUES (1, 'old')");
        fixture.startCapture("Order Lines;--%s?");
        String text = "'); \"\\ \n\t😀 {\"a\": 1}";

        fixture.jdbc.update(
                fixture.postgres
                        ? "UPDATE \"Order Lines;--%s?\" SET \"sélect?%d\" = ?"
                        : "UPDATE `Order Lines;--%s?` SET `sélect?%d` = ?",
                text);

        List<CaptureFixture.Event> events = fixture.awaitEvents();
        assertThat(events)
                .map(event -> event.value().at("/after/sélect?%d").asString())
                .containsExactly("old", text);
        assertThat(events.getLast().key()).isEqualTo("{\"Line Id\":1}");
        assertThat(events.getLast().record().topic()).isEqualTo("cdc." + fixture.qualifyName("Order_Lines_--_s_"));
    }

    @Test
    void excludedColumnsAreNeitherStoredNorSent() {
        fixture.execute(
                "ALTER TABLE item ADD secret varchar(20) NOT NULL DEFAULT 'hunter2'",
                "INSERT INTO item (id) VALUES (1)");
        fixture.installCapture(fixture.createSettings("item").excludeColumns(List.of("*.secret")));

        fixture.execute("UPDATE item SET name = 'a'");

        assertThat(fixture.jdbc.queryForList(
                        fixture.createOutbox()
                                .captureContext()
                                .qualifySchema("SELECT payload FROM io_outbox.outbox_event"),
                        byte[].class))
                .hasSize(2)
                .allSatisfy(raw -> assertThat(raw).asString().doesNotContain("hunter2"));
        fixture.startCapture(fixture.createSettings("item").excludeColumns(List.of("*.secret")));
        assertThat(fixture.takeSummary())
                .containsExactly("r {id:1} {id:1,name:null}", "u {id:1} {id:1,name:null} {id:1,name:a}");
    }

    @Test
    void operationsAndTombstonesCanBeChosen() {
        fixture.startCapture(fixture.createSettings("item")
                .operations(Set.of(Operation.INSERT, Operation.DELETE))
                .tombstones(false));

        fixture.execute("INSERT INTO item VALUES (1, 'a')", "UPDATE item SET name = 'b'", "DELETE FROM item");

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,name:a}", "d {id:1} {id:1,name:b}");
    }

    @Test
    void alteredTableAcceptsWritesAndEventsMatchIt() {
        Capture capture = fixture.startCapture(
                fixture.createSettings("item").snapshot(false).checkInterval(CaptureFixture.SHORT_INTERVAL));

        fixture.execute("ALTER TABLE item DROP name", "INSERT INTO item VALUES (1)");
        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1}");

        fixture.execute("ALTER TABLE item ADD due date");
        CaptureFixture.waitUntil(() -> assertThat(capture.sql()).isEmpty());
        fixture.execute("INSERT INTO item VALUES (2, '1970-01-11')");
        assertThat(fixture.takeSummary()).containsExactly("c {id:2} {id:2,due:10}");
    }

    @Test
    void renamedColumnStaysExcluded() {
        Capture capture = fixture.startCapture(fixture.createSettings("item")
                .excludeColumns(List.of(fixture.qualifyName("item.name")))
                .checkInterval(CaptureFixture.SHORT_INTERVAL));

        fixture.execute("ALTER TABLE item RENAME COLUMN name TO title", "INSERT INTO item VALUES (1, 'secret')");
        CaptureFixture.waitUntil(
                () -> assertThat(capture.list().getFirst().problem()).isNull());
        fixture.execute("INSERT INTO item VALUES (2, 'secret')");

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1}", "c {id:2} {id:2}");
    }
}
