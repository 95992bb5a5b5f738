package io.outbox.benchmarks.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResultFileTest {
    @Test
    void runReplacesOnlyMeasuredRows(@TempDir Path directory) {
        Path file = directory.resolve("target/results.tsv");
        new ResultFile(file).replace(List.of(drain("outbox", 1000), drain("debezium", 2000)));

        var results = new ResultFile(file);
        results.replace(Result.medians(List.of(drain("outbox", 9000), drain("outbox", 1000), drain("outbox", 5000))));

        assertThat(file).hasContent("""
                scenario\tsystem\tmetric\tvalue
                drain\toutbox\tevents_per_s\t5000
                drain\tdebezium\tevents_per_s\t2000
                """);
        assertThat(ResultTable.of(results)).contains("2.50x debezium", "MISSED (against an earlier run)");
    }

    private static Result drain(String system, double value) {
        return new Result("drain", system, "events_per_s", value);
    }
}
