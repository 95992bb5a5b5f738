package io.outbox.capture;

import static io.outbox.capture.CaptureFixture.SHORT_INTERVAL;
import static io.outbox.capture.CaptureFixture.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.capture.poll.PollMethod;
import io.outbox.capture.poll.PollSettings;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.Outbox;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

class ColumnExclusionTest {

    @AutoClose
    private final CaptureFixture fixture =
            new CaptureFixture("CREATE TABLE acct (id int PRIMARY KEY, ssn varchar(20), name varchar(30))");

    @Test
    void exclusionFollowsRenamedColumnWhoseNameIsReused() {
        fixture.installCapture(excludeSsn());
        fixture.execute(
                "ALTER TABLE acct RENAME COLUMN ssn TO ssn_old",
                "ALTER TABLE acct ADD ssn varchar(20)",
                "INSERT INTO acct VALUES (1, 'secret', 'a', 'secret')");
        assertNoSecretIsQueued();

        fixture.startCapture(excludeSsn());
        fixture.execute("INSERT INTO acct VALUES (2, 'secret', 'b', 'secret')");

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,name:a}", "c {id:2} {id:2,name:b}");
    }

    @Test
    void exclusionByPatternSurvivesRenameAndRestart() {
        fixture.installCapture(fixture.createSettings("acct").excludeColumns(List.of("*.ssn*")));
        fixture.execute("ALTER TABLE acct RENAME COLUMN ssn TO tax_id");
        fixture.installCapture(fixture.createSettings("acct").excludeColumns(List.of("*.ssn*")));
        fixture.startCapture(fixture.createSettings("acct").excludeColumns(List.of("*.ssn*")));

        fixture.execute("INSERT INTO acct VALUES (1, 'secret', 'a')");

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,name:a}");
    }

    @Test
    void newColumnThatMatchesPatternIsNeverQueued() {
        fixture.installCapture(fixture.createSettings("acct").excludeColumns(List.of("*.ssn*")));

        fixture.execute("ALTER TABLE acct ADD ssn_2 text", "INSERT INTO acct VALUES (1, 'secret', 'a', 'secret')");

        assertNoSecretIsQueued();
    }

    @Test
    void instanceWithOlderSettingsKeepsExclusion() {
        fixture.installCapture(excludeSsn());
        fixture.startCapture("acct");

        fixture.execute("INSERT INTO acct VALUES (1, 'secret', 'a')");

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,name:a}");
    }

    @Test
    void removingExclusionSendsColumnAndKeepsOtherMatchesExcluded() {
        fixture.execute("ALTER TABLE acct ADD ssn_2 text", "INSERT INTO acct VALUES (1, 'public', 'a', 'secret')");
        Capture capture = fixture.startCapture(
                fixture.createSettings("acct").excludeColumns(List.of("*.ssn*")).checkInterval(SHORT_INTERVAL));
        assertThat(fixture.takeSummary()).containsExactly("r {id:1} {id:1,name:a}");

        assertThat(capture.removeExclusion(fixture.qualifyName("acct.name"))).isFalse();
        assertThat(capture.removeExclusion(fixture.qualifyName("acct.ssn"))).isTrue();

        waitUntil(() -> assertThat(fixture.getReceivedEvents()).isNotEmpty());
        assertThat(fixture.takeSummary()).containsExactly("r {id:1} {id:1,ssn:public,name:a}");
        assertThat(capture.list().getFirst().state()).isEqualTo("streaming");
        assertThat(capture.list().getFirst().excludedColumns()).containsExactly("ssn_2");
    }

    @Test
    void allowListExcludesOtherAndNewColumnsUntilTheyAreListed() {
        fixture.installCapture(fixture.createSettings("acct").includeColumns(List.of("*.name")));
        fixture.execute("ALTER TABLE acct ADD note text", "INSERT INTO acct VALUES (1, 'secret', 'a', 'secret')");
        assertNoSecretIsQueued();
        fixture.startCapture("acct");
        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,name:a}");
        fixture.stopInstances();

        fixture.startCapture(fixture.createSettings("acct").includeColumns(List.of("*.name", "*.note")));

        assertThat(fixture.takeSummary()).containsExactly("r {id:1} {id:1,name:a,note:secret}");
    }

    @Test
    void olderAllowListDoesNotRestoreDelistedColumn() {
        fixture.installCapture(fixture.createSettings("acct").includeColumns(List.of("*")));
        fixture.installCapture(fixture.createSettings("acct").includeColumns(List.of("*.name")));
        fixture.startCapture(fixture.createSettings("acct").includeColumns(List.of("*")));

        fixture.execute("INSERT INTO acct VALUES (1, 'secret', 'a')");

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,name:a}");
    }

    @Test
    void polledTableAppliesAllowListAndRemovedExclusion() {
        fixture.execute("ALTER TABLE acct ADD note text", "INSERT INTO acct VALUES (1, 'secret', 'a', 'n')");
        TriggerSettings.Builder settings = TriggerSettings.builder().includeColumns(List.of("*.n*"));
        startPolling(settings, createPollSettings().excludeColumns(List.of("note")));
        assertThat(fixture.takeSummary()).containsExactly("r {id:1} {id:1,name:a}");
        fixture.stopInstances();
        Capture capture = startPolling(settings, createPollSettings());
        assertThat(capture.list().getFirst().excludedColumns()).containsExactly("ssn", "note");

        assertThat(capture.removeExclusion(fixture.qualifyName("acct.note"))).isTrue();

        waitUntil(() -> assertThat(fixture.getReceivedEvents()).isNotEmpty());
        assertThat(fixture.takeSummary()).containsExactly("u {id:1} {id:1,name:a,note:n}");
    }

    @Test
    void newTableWithExcludedNameInPrimaryKeyIsCapturedOnlyByName() {
        fixture.installCapture(excludeSsnUnderPattern());
        fixture.execute("CREATE TABLE acct_by_ssn (ssn varchar(20) PRIMARY KEY)");

        assertThat(fixture.installCapture(excludeSsnUnderPattern()).list()).hasSize(1);
        assertThat(fixture.installCapture(fixture.createSettings("acct_by_ssn")).list())
                .hasSize(2);
    }

    @Test
    void addedColumnIsSent() {
        fixture.installCapture(excludeSsn());
        fixture.execute("ALTER TABLE acct ADD note varchar(20)");
        fixture.startCapture(excludeSsn());

        fixture.execute("INSERT INTO acct VALUES (1, 'secret', 'a', 'n')");

        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,name:a,note:n}");
    }

    /** MySQL's catalog cannot distinguish this from a rename. */
    @Test
    void columnAddedAfterDroppingExcludedColumnIsSentOnPostgreSql() {
        fixture.installCapture(excludeSsn());
        fixture.execute("ALTER TABLE acct DROP ssn", "ALTER TABLE acct ADD note varchar(20)");
        fixture.startCapture(excludeSsn());

        fixture.execute("INSERT INTO acct VALUES (1, 'a', 'n')");

        assertThat(fixture.takeSummary())
                .containsExactly(fixture.postgres ? "c {id:1} {id:1,name:a,note:n}" : "c {id:1} {id:1,name:a}");
    }

    @Test
    void copyOfTableInheritsExclusion() {
        fixture.execute("INSERT INTO acct VALUES (1, 'secret', 'a')");
        fixture.installCapture(excludeSsnUnderPattern());
        fixture.execute("CREATE TABLE acct_offline AS SELECT * FROM acct");
        fixture.startCapture(excludeSsnUnderPattern());
        fixture.execute("CREATE TABLE acct_online AS SELECT * FROM acct");

        waitUntil(() -> assertThat(fixture.getReceivedEvents()).hasSize(3));
        assertThat(fixture.takeSummary()).allMatch(event -> event.endsWith("{id:1,name:a}"));
    }

    @Test
    @EnabledIf("io.outbox.testservers.TestDatabases#isPostgreSql")
    void detachedPartitionInheritsExclusion() {
        fixture.execute("""
                DROP TABLE acct;
                CREATE TABLE acct (id int PRIMARY KEY, ssn text) PARTITION BY RANGE (id);
                CREATE TABLE acct_1 PARTITION OF acct DEFAULT;
                INSERT INTO acct VALUES (1, 'secret')
                """);
        fixture.startCapture(excludeSsnUnderPattern());

        fixture.execute("ALTER TABLE acct DETACH PARTITION acct_1");

        waitUntil(() -> assertThat(fixture.getReceivedEvents()).hasSize(2));
        assertThat(fixture.takeSummary()).containsOnly("r {id:1} {id:1}");
    }

    @Test
    void polledTableAppliesExclusionAndFollowsRename() {
        fixture.execute("INSERT INTO acct VALUES (1, 'secret', 'a')");
        TriggerSettings.Builder settings =
                TriggerSettings.builder().excludeColumns(List.of(fixture.qualifyName("acct.ssn")));
        startPolling(settings, createPollSettings());
        assertThat(fixture.takeSummary()).containsExactly("r {id:1} {id:1,name:a}");
        fixture.stopInstances();

        fixture.execute("ALTER TABLE acct RENAME COLUMN ssn TO tax_id", "INSERT INTO acct VALUES (2, 'secret', 'b')");
        startPolling(settings, createPollSettings());

        waitUntil(() -> assertThat(fixture.getReceivedEvents()).hasSize(1));
        assertThat(fixture.takeSummary()).containsExactly("c {id:2} {id:2,name:b}");
    }

    @Test
    void exclusionOfPolledSourceFollowsRenamedColumnWhoseNameIsReused() {
        startPolling(TriggerSettings.builder(), createPollSettings().excludeColumns(List.of("ssn")));

        fixture.execute(
                "ALTER TABLE acct RENAME COLUMN ssn TO ssn_old",
                "ALTER TABLE acct ADD ssn varchar(20)",
                "INSERT INTO acct VALUES (1, 'secret', 'a', 'secret')");

        waitUntil(() -> assertThat(fixture.getReceivedEvents()).hasSize(1));
        assertThat(fixture.takeSummary()).containsExactly("c {id:1} {id:1,name:a}");
    }

    @Test
    void patternThatMatchesNoColumnFailsStartUp() {
        for (String pattern : List.of("*.pasword", ".*\\.ssn", fixture.schema + "\\.acct\\.(ssn|pin).*")) {
            assertThatThrownBy(() -> fixture.installCapture(
                            fixture.createSettings("acct").excludeColumns(List.of(pattern))))
                    .hasMessageContainingAll("exclude-columns", pattern);
            assertThatThrownBy(() -> startPolling(
                            TriggerSettings.builder().excludeColumns(List.of(pattern)), createPollSettings()))
                    .hasMessageContainingAll("exclude-columns", pattern);
        }
        assertThat(fixture.createCapture(TriggerSettings.builder()).list()).isEmpty();
    }

    private TriggerSettings.Builder excludeSsn() {
        return fixture.createSettings("acct").excludeColumns(List.of(fixture.qualifyName("acct.ssn")));
    }

    private TriggerSettings.Builder excludeSsnUnderPattern() {
        return fixture.createSettings("acct*")
                .excludeColumns(List.of(fixture.qualifyName("acct.ssn")))
                .checkInterval(SHORT_INTERVAL);
    }

    private PollSettings.Builder createPollSettings() {
        return PollSettings.builder("acct", fixture.qualifyName("acct"), PollMethod.HASH)
                .interval(SHORT_INTERVAL);
    }

    private Capture startPolling(TriggerSettings.Builder settings, PollSettings.Builder source) {
        Outbox outbox = fixture.createOutbox();
        Capture capture = Capture.builder(outbox)
                .triggers(settings.build())
                .poll(source.build())
                .build();
        capture.start();
        outbox.startRelay();
        return capture;
    }

    private void assertNoSecretIsQueued() {
        String query =
                fixture.createOutbox().captureContext().qualifySchema("SELECT payload FROM io_outbox.outbox_event");
        assertThat(fixture.jdbc.queryForList(query, byte[].class))
                .isNotEmpty()
                .allSatisfy(payload -> assertThat(payload).asString(UTF_8).doesNotContain("secret"));
    }
}
