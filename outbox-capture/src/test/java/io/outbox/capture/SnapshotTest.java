package io.outbox.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.capture.trigger.TriggerSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.dao.PessimisticLockingFailureException;

class SnapshotTest {

    @AutoClose
    private final CaptureFixture fixture =
            new CaptureFixture("CREATE TABLE item (id int PRIMARY KEY, version int NOT NULL)");

    @Test
    void resumesFromCheckpointOfAnotherInstance() {
        insertRows(500);
        TriggerSettings.Builder settings = fixture.createSettings("item").snapshotChunkSize(70);
        assertThat(fixture.installCapture(settings).list().getFirst().state()).isEqualTo("snapshot, 70 rows read");

        Capture second = fixture.startCapture(settings);

        assertThat(fixture.awaitEvents())
                .hasSize(500)
                .allMatch(event -> event.op().equals("r"))
                .map(CaptureFixture.Event::key)
                .doesNotHaveDuplicates();
        assertThat(second.list().getFirst().state()).isEqualTo("streaming");
    }

    @Test
    void isNotRepeatedByARestartButOnRequest() {
        insertRows(2);
        fixture.startCapture("item");
        assertThat(fixture.takeEvents()).hasSize(2);
        fixture.stopInstances();

        Capture capture = fixture.startCapture("item");
        assertThat(fixture.takeEvents()).isEmpty();

        assertThat(capture.snapshot(fixture.qualifyName("item"))).isTrue();
        assertThat(fixture.takeEvents()).hasSize(2);
        assertThat(capture.snapshot("no.such")).isFalse();
    }

    @Test
    void pagesThroughACompositeKeyOfSeveralTypes() {
        fixture.execute(
                "CREATE TABLE line (name varchar(9), due date, amount decimal(5, 2), PRIMARY KEY (name, due, amount))");
        for (String name : List.of("a", "B", "é", "it''s")) {
            fixture.execute(
                    "INSERT INTO line VALUES ('%s', '2020-01-02', 10), ('%1$s', '2020-01-02', 9.5), ('%1$s', '999-01-01', 1)"
                            .replace("999", "0999")
                            .formatted(name));
        }

        fixture.startCapture(fixture.createSettings("line").snapshotChunkSize(2));

        assertThat(fixture.awaitEvents())
                .map(CaptureFixture.Event::key)
                .hasSize(12)
                .doesNotHaveDuplicates();
    }

    @Test
    void waitsForARowThatIsBeingChangedAndThenReadsTheNewValue() throws SQLException {
        insertRows(10);
        Capture capture = fixture.installCapture(fixture.createSettings("item").snapshotChunkSize(2));
        try (Connection writer = fixture.beginTransaction("UPDATE item SET version = 1 WHERE id = 5")) {
            fixture.startCapture(fixture.createSettings("item").snapshotChunkSize(2));
            CaptureFixture.waitUntil(
                    () -> assertThat(capture.list().getFirst().state()).isEqualTo("snapshot, 5 rows read"));
            writer.commit();
        }

        assertThat(fixture.takeSummary())
                .filteredOn(event -> event.contains("{id:5}"))
                .containsExactly("u {id:5} {id:5,version:0} {id:5,version:1}", "r {id:5} {id:5,version:1}");
    }

    @Test
    void neverOverwritesNewerConcurrentChange() {
        insertRows(600);
        AtomicBoolean writing = new AtomicBoolean(true);
        List<CompletableFuture<Void>> writers = IntStream.range(0, 3)
                .mapToObj(seed -> CompletableFuture.runAsync(
                        () -> writeRandomRows(new Random(seed), writing), Thread.ofPlatform()::start))
                .toList();
        TriggerSettings.Builder settings = fixture.createSettings("item").snapshotChunkSize(20);
        try {
            Capture capture = fixture.startCapture(settings);
            fixture.startCapture(settings);
            CaptureFixture.waitUntil(
                    () -> assertThat(capture.list().getFirst().state()).isEqualTo("streaming"));
        } finally {
            writing.set(false);
        }
        writers.forEach(CompletableFuture::join);

        Map<String, Integer> replica = new HashMap<>();
        fixture.buildReplica()
                .forEach((key, row) -> replica.put(key, row.get("version").asInt()));
        Map<String, Integer> table = new HashMap<>();
        fixture.jdbc.query("SELECT * FROM item", row -> {
            table.put("{\"id\":" + row.getInt(1) + "}", row.getInt(2));
        });
        assertThat(replica).isEqualTo(table);
        Map<String, String> last = new HashMap<>();
        for (CaptureFixture.Event event : fixture.awaitEvents()) {
            if (!event.op().equals("tombstone")) {
                String found = event.value()
                        .get(event.op().equals("r") ? "after" : "before")
                        .toString();
                assertThat(last.put(event.key(), event.value().get("after").toString()))
                        .as("before %s", event)
                        .isIn(null, found);
            }
        }
    }

    private void writeRandomRows(Random random, AtomicBoolean writing) {
        while (writing.get()) {
            int id = random.nextInt(700);
            try {
                switch (random.nextInt(6)) {
                    case 0 -> fixture.jdbc.update("INSERT INTO item VALUES (?, 0)", id);
                    case 1 -> fixture.jdbc.update("DELETE FROM item WHERE id = ?", id);
                    case 2 -> fixture.jdbc.update("UPDATE item SET id = ? WHERE id = ?", random.nextInt(700), id);
                    default -> fixture.jdbc.update("UPDATE item SET version = version + 1 WHERE id = ?", id);
                }
            } catch (DuplicateKeyException | PessimisticLockingFailureException _) {
                // The writers have met each other.
            }
        }
    }

    private void insertRows(int rows) {
        fixture.execute(IntStream.range(0, rows)
                .mapToObj(id -> "(" + id + ", 0)")
                .collect(Collectors.joining(", ", "INSERT INTO item VALUES ", "")));
    }
}
