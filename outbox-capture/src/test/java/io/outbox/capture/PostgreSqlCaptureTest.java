package io.outbox.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.capture.trigger.TruncateHandlingMode;
import java.io.IOException;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.postgresql.PGConnection;

@EnabledIf("io.outbox.testservers.TestDatabases#isPostgreSql")
class PostgreSqlCaptureTest {

    @AutoClose
    private final CaptureFixture fixture = new CaptureFixture("CREATE TABLE item (id int PRIMARY KEY, name text)");

    @Test
    void copyIsCaptured() throws SQLException, IOException {
        fixture.startCapture("item");

        try (Connection connection = fixture.pool.getConnection()) {
            connection
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("COPY item FROM STDIN (FORMAT csv)", new StringReader("1,a\n2,\n"));
        }

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,name:a}", "c {id:2} {id:2,name:null}");
    }

    @Test
    void truncateIsADeleteOfEachRow() {
        fixture.startCapture(fixture.createSettings("item").tombstones(false));

        fixture.execute("INSERT INTO item VALUES (1, 'a')", "TRUNCATE item");

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,name:a}", "d {id:1} {id:1,name:a}");
    }

    @Test
    void truncateEventIsOrderedAgainstAllKeys() {
        fixture.installCapture(fixture.createSettings("item").truncates(TruncateHandlingMode.EVENT));

        fixture.execute(
                "INSERT INTO item SELECT generate_series(1, 50)",
                "TRUNCATE item",
                "INSERT INTO item SELECT generate_series(1, 30)");

        assertThat(String.join(
                        "",
                        fixture.awaitEvents().stream()
                                .map(CaptureFixture.Event::op)
                                .toList()))
                .isEqualTo("c".repeat(50) + "t" + "c".repeat(30));
    }

    @Test
    void partitionsShareTheirTablesTopic() {
        fixture.execute("""
                CREATE TABLE sale (id int, region text, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
                CREATE TABLE sale_eu PARTITION OF sale FOR VALUES IN ('eu');
                INSERT INTO sale VALUES (1, 'eu')
                """);
        Capture capture = fixture.startCapture(
                fixture.createSettings("sale*").tombstones(false).checkInterval(CaptureFixture.SHORT_INTERVAL));

        fixture.execute("CREATE TABLE sale_us (region text NOT NULL, id int NOT NULL)");
        CaptureFixture.waitUntil(() -> assertThat(capture.list()).hasSize(2));
        fixture.execute("ALTER TABLE sale ATTACH PARTITION sale_us FOR VALUES IN ('us')");
        CaptureFixture.waitUntil(
                () -> assertThat(capture.list()).singleElement().matches(status -> status.problem() == null));
        fixture.execute("UPDATE sale SET region = 'us'", "UPDATE sale_us SET id = id", "TRUNCATE sale_us");

        assertThat(fixture.awaitEvents()).map(event -> event.record().topic()).containsOnly("cdc.public.sale");
        assertThat(fixture.takeSummary())
                .map(event -> event.substring(0, event.indexOf('}') + 1))
                .containsExactly(
                        "r {id:1,region:eu}",
                        "d {id:1,region:eu}",
                        "c {id:1,region:us}",
                        "u {id:1,region:us}",
                        "d {id:1,region:us}");
        fixture.stopInstances();
        capture.remove("public.sale");
        assertThat(fixture.listTriggers()).isEmpty();
    }

    @Test
    void swappingDeferrableKeysLosesNoRow() {
        fixture.execute(
                "CREATE TABLE seat (id int PRIMARY KEY DEFERRABLE, name text)",
                "INSERT INTO seat VALUES (1, 'a'), (2, 'b')");
        fixture.startCapture("seat");

        fixture.execute("UPDATE seat SET id = 3 - id");

        assertThat(fixture.buildReplica().values())
                .map(Object::toString)
                .containsExactlyInAnyOrder("{\"id\":2,\"name\":\"a\"}", "{\"id\":1,\"name\":\"b\"}");
    }

    @Test
    void changesByOtherTriggersAndByCascadesComeInTheOrderInWhichTheyWereMade() {
        fixture.execute("""
                CREATE TABLE part (id int PRIMARY KEY, item int REFERENCES item ON DELETE CASCADE);
                CREATE FUNCTION move() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE part SET item = 2; RETURN NULL; END $$;
                CREATE TRIGGER a_move AFTER INSERT ON part FOR EACH ROW EXECUTE FUNCTION move();
                INSERT INTO item VALUES (1), (2)
                """);
        fixture.startCapture(fixture.createSettings("part").tombstones(false));

        fixture.execute("INSERT INTO part VALUES (7, 1)", "DELETE FROM item");

        assertThat(fixture.takeSummary())
                .containsExactly(
                        "c {id:7} {id:7,item:1}", "u {id:7} {id:7,item:1} {id:7,item:2}", "d {id:7} {id:7,item:2}");
    }

    @Test
    void aWritersSettingsChangeNoEvent() {
        fixture.execute(
                "CREATE TABLE log (id int PRIMARY KEY, at timestamptz, took interval, raw bytea, ratio float8)");
        fixture.startCapture("log");

        fixture.database.execute("""
                SET TimeZone = 'Asia/Kathmandu'; SET IntervalStyle = 'sql_standard'; SET bytea_output = 'escape';
                SET extra_float_digits = -10; SET search_path = ''; SET session_replication_role = replica;
                INSERT INTO public.log VALUES (1, '2020-01-01 00:00Z', '1 second', 'abc', 0.123456789012)
                """);

        assertThat(fixture.takeSummary())
                .containsExactly(
                        "c {id:1} {id:1,at:2020-01-01T00:00:00.000000Z,took:1000000,raw:YWJj,ratio:0.123456789012}");
    }

    @Test
    void aWritersOwnFunctionsAreNotUsedInPlaceOfTheBuiltInOnes() {
        fixture.execute(
                "CREATE TABLE log (id int PRIMARY KEY, at timestamptz)",
                "CREATE SCHEMA own",
                "CREATE TYPE own.bytea AS (n int)");
        for (String signature : List.of(
                "convert_to(text, name)",
                "nextval(regclass)",
                "currval(regclass)",
                "clock_timestamp()",
                "date_part(text, timestamptz)",
                "pg_current_xact_id()",
                "sha256(bytea)",
                "float8mul(float8, float8)")) {
            fixture.execute("CREATE FUNCTION own." + signature
                    + " RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RAISE no_data_found; END'");
        }
        fixture.startCapture("log");

        fixture.database.execute(
                "SET search_path = own, pg_catalog; SET TimeZone = 'Asia/Kathmandu'; INSERT INTO public.log VALUES (1, '1900-01-01 00:00Z')");

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,at:1900-01-01T00:00:00.000000Z}");
    }

    @Test
    void noChangeToTheTableBreaksAWriteEvenWithNoInstanceRunning() {
        fixture.installCapture(fixture.createSettings("item").excludeColumns(List.of("*.name")));

        int id = 0;
        for (String change : List.of(
                "ALTER name TYPE varchar(9)",
                "DROP name",
                "ALTER id TYPE bigint",
                "RENAME id TO number",
                "ADD extra point")) {
            fixture.execute(
                    "BEGIN; INSERT INTO item VALUES (%d); ALTER TABLE item %s; INSERT INTO item VALUES (%d); COMMIT"
                            .formatted(id, change, id + 1));
            id += 2;
        }

        assertThat(fixture.awaitEvents())
                .map(CaptureFixture.Event::key)
                .containsExactlyInAnyOrder(
                        "{\"id\":0}",
                        "{\"id\":1}",
                        "{\"id\":2}",
                        "{\"id\":3}",
                        "{\"id\":4}",
                        "{\"id\":5}",
                        "{\"id\":6}",
                        "{\"number\":7}",
                        "{\"number\":8}",
                        "{\"number\":9}");
    }

    @Test
    void triggersDisabledAndEnabledInOneTransactionCauseSnapshot() {
        Capture capture = fixture.installCapture(fixture.createSettings("item"));
        fixture.execute(
                "BEGIN; ALTER TABLE item DISABLE TRIGGER ALL; INSERT INTO item VALUES (1, 'a'); ALTER TABLE item ENABLE TRIGGER ALL; COMMIT");
        assertThat(capture.list().getFirst().problem()).contains("disabled");

        fixture.startCapture("item");

        assertThat(fixture.takeSummary()).containsExactly("r {id:1} {id:1,name:a}");
        assertThat(capture.list().getFirst().problem()).isNull();
    }

    @Test
    void aDisabledTriggerIsEnabledAndTheRowsAreSentAgain() {
        Capture capture = fixture.installCapture(fixture.createSettings("item"));
        fixture.execute("ALTER TABLE item DISABLE TRIGGER USER", "INSERT INTO item VALUES (1, 'a')");
        assertThat(capture.list().getFirst().problem()).contains("disabled");

        fixture.startCapture("item");

        assertThat(fixture.takeSummary()).containsExactly("r {id:1} {id:1,name:a}");
    }
}
