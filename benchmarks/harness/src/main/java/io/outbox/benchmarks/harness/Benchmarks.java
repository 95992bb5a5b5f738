package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.report.Chart;
import io.outbox.benchmarks.report.ResultFile;
import io.outbox.benchmarks.report.ResultTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The command line. It expects the repository's root as its working directory. */
@Command(
        name = "benchmarks/run",
        sortOptions = false,
        footer = "%nThe script itself takes --no-build, and -Dname=value for Maven.")
public final class Benchmarks implements Callable<Integer> {
    static final Path TARGET_DIRECTORY = Path.of("benchmarks", "target");

    @Parameters(
            arity = "1..*",
            paramLabel = "SCENARIO",
            completionCandidates = Scenarios.Names.class,
            description =
                    "${COMPLETION-CANDIDATES}; 'all' for the comparisons, 'extras' for the rest; 'mysql' for those on MySQL; 'chart' to draw the results.")
    private List<String> names = List.of();

    @Mixin
    private BenchmarkOptions options = new BenchmarkOptions();

    static void main(String[] arguments) {
        System.exit(new CommandLine(new Benchmarks()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException {
        List<Scenario> scenarios = names.stream()
                .filter(name -> !name.equals("chart"))
                .flatMap(Scenarios::findByName)
                .toList();
        var results = new ResultFile(TARGET_DIRECTORY.resolve("results.tsv"));
        if (!scenarios.isEmpty()) {
            try (var servers = new SharedServers();
                    var runner = new ScenarioRunner(servers, options)) {
                scenarios.forEach(scenario -> results.replace(runner.run(scenario)));
            } finally {
                System.out.print(ResultTable.of(results));
            }
        }
        if (names.contains("chart")) {
            Path chart = Files.createDirectories(Path.of("docs")).resolve("performance.svg");
            System.out.println(Files.writeString(chart, Chart.of(results)));
        }
        return 0;
    }
}
