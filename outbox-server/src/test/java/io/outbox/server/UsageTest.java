package io.outbox.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Arguments and settings. No test opens a connection. */
class UsageTest {

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --help                                            | 0 | Exit codes
            dead retry --help                                 | 0 | --all
            --json                                            | 2 | Missing required subcommand
            dead                                              | 2 | Missing required subcommand
            stauts                                            | 2 | Did you mean: outbox-server status
            dead retry                                        | 2 | either an id or --all
            dead list --limit=0                               | 2 | at least 1
            replay broker                                     | 2 | --all
            replay broker --from=2027-01-05                   | 2 | a time with an offset
            replay broker --from=1h --until=2h                | 2 | must be before until
            erase orders M\ufffd\ufffdller                      | 2 | LC_ALL=C.UTF-8
            sql --triggers --database=postgresql              | 2 | --triggers
            doctor --older-than=5                             | 2 | not a duration
            status                                            | 1 | spring.datasource.url is not set
            run                                               | 1 | spring.datasource.url is not set
            status --config=missing.yml                       | 1 | Cannot read the settings file
            status --outbox.relay.wrokers=2                   | 1 | outbox.relay.wrokers
            status --outbox.relay.workers=many                | 1 | outbox.relay.workers
            run --spring.datasource.url=x --page.pasword=x    | 1 | page.pasword
            run --spring.datasource.url=x --page.address=0.0.0.0 | 1 | Set page.password too
            run --spring.datasource.url=x --page.password=${NO_SUCH_VARIABLE} | 1 | variable that is not set
            """)
    void printsTheErrorWithoutStackTrace(String arguments, int exitCode, String message) {
        ServerFixture.CommandResult result =
                ServerFixture.executeWithoutSettings(arguments.split(" ")).assertExitCode(exitCode);

        assertThat(exitCode == 0 ? result.out() : result.err())
                .contains(message)
                .doesNotContain("\tat ", "bean");
    }

    @Test
    void laterFileOverridesEarlierAndArgumentOverridesBoth() throws IOException {
        String first = writeFile("first.yml", "outbox.schema.name: first");
        String second = writeFile("second.properties", "outbox.schema.name=second");

        assertThat(ServerFixture.executeWithoutSettings("-c", first, "sql", "--database=postgresql")
                        .getOutput())
                .contains("\"first\".outbox_event");
        assertThat(ServerFixture.executeWithoutSettings("-c", first, "sql", "--database=postgresql", "-c", second)
                        .getOutput())
                .contains("\"second\".outbox_event");
        assertThat(ServerFixture.executeWithoutSettings(
                                "--outbox.schema.name=third", "sql", "--database=postgresql", "-c", second)
                        .getOutput())
                .contains("\"third\".outbox_event");
    }

    @Test
    void unknownSettingIsReportedWithLineNumber() throws IOException {
        String file = writeFile("outbox.yml", "outbox:\n  relay:\n    wrokers: 2\n");

        assertThat(ServerFixture.executeWithoutSettings("status", "-c", file)
                        .assertExitCode(1)
                        .err())
                .contains("outbox.relay.wrokers", "outbox.yml", "3:");
    }

    @Test
    void parseErrorNamesTheCause() throws IOException {
        assertThat(ServerFixture.executeWithoutSettings("status", "-c", writeFile("tab.yml", "outbox:\n\tname: shop\n"))
                        .assertExitCode(1)
                        .err())
                .contains("not valid YAML", "TAB", "line 2");
        Path latin = Files.writeString(directory.resolve("latin.yml"), "outbox.name: café\n", ISO_8859_1);
        assertThat(ServerFixture.executeWithoutSettings("status", "-c", latin.toString())
                        .assertExitCode(1)
                        .err())
                .contains("UTF-8");
    }

    @Test
    void aPasswordInTheUrlIsNotPrinted() {
        assertThat(ServerFixture.executeWithoutSettings(
                                "status",
                                "--spring.datasource.url=postgres://shop:secret@db.invalid/shop?password=secret")
                        .assertExitCode(1)
                        .err())
                .contains("jdbc")
                .doesNotContain("secret");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"@hunter2", "*hunter2", "!hunter2 x", "\"hunter2\\q\"", "hunter2: x", "[hunter2", "\"hunter2"})
    void yamlErrorOmitsTheValue(String value) throws IOException {
        String file = writeFile("secret.yml", "spring.datasource:\n  password: " + value + "\n");

        assertThat(ServerFixture.executeWithoutSettings("status", "--stack-trace", "-c", file)
                        .assertExitCode(1)
                        .err())
                .contains("not valid YAML at line")
                .doesNotContain("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "status --pasword=hunter2",
                "status --page.pasword hunter2",
                "status -phunter2",
                "status --set hunter2",
                "status page.password=hunter2",
                "status --Page.pasword=hunter2",
                "status --outbox.pasword=hunter2 --stack-trace",
                "status --outbox.capture.poll.a.pasword=hunter2",
                "dead list --limit --page.password=hunter2",
                "run --spring.datasource.url=x --page.pasword=hunter2 --stack-trace",
                "run --spring.datasource.url=x --outbox.pasword=hunter2",
                "status --spring.datasource.url=postgres://db.invalid/shop?pasword=hunter2 --stack-trace"
            })
    void argumentErrorOmitsTheValue(String arguments) {
        ServerFixture.CommandResult result = ServerFixture.executeWithoutSettings(arguments.split(" "));

        assertThat(result.exitCode()).isNotZero();
        assertThat(result.out() + result.err()).isNotBlank().doesNotContain("hunter2");
    }

    @Test
    void fileExtensionIsCaseInsensitive() throws IOException {
        String file = writeFile("application.YML", "outbox.schema.name: upper");

        assertThat(ServerFixture.executeWithoutSettings("sql", "--database=postgresql", "-c", file)
                        .getOutput())
                .contains("\"upper\".outbox_event");
    }

    private String writeFile(String name, String content) throws IOException {
        return Files.writeString(directory.resolve(name), content).toString();
    }
}
