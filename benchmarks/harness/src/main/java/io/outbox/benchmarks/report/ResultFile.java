package io.outbox.benchmarks.report;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The file of results. A run replaces the rows that it measured, and keeps the others. */
public final class ResultFile {
    private static final String HEADER = "scenario\tsystem\tmetric\tvalue";

    private final Path file;
    private final Map<List<String>, Result> rows = new LinkedHashMap<>();
    private final Set<Result> currentRunResults = new LinkedHashSet<>();

    public ResultFile(Path file) {
        this.file = file;
        load();
    }

    public void replace(List<Result> measured) {
        // Another run may have written since this one began.
        load();
        // A variant or another commit is printed, but not stored.
        measured.stream()
                .filter(result -> !result.system().matches(".*[+@].*"))
                .forEach(result -> rows.put(result.getKey(), result));
        currentRunResults.addAll(measured);
        try {
            Files.createDirectories(file.toAbsolutePath().resolveSibling(""));
            Files.write(
                    file,
                    Stream.concat(Stream.of(HEADER), rows.values().stream().map(Result::toLine))
                            .toList());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The results of this run. */
    Set<Result> getCurrentRunResults() {
        return currentRunResults;
    }

    List<Result> getAll() {
        return List.copyOf(rows.values());
    }

    Optional<Result> find(String scenario, String system, String metric) {
        List<String> key = List.of(scenario, system, metric);
        return currentRunResults.stream()
                .filter(it -> it.getKey().equals(key))
                .findAny()
                .or(() -> Optional.ofNullable(rows.get(key)));
    }

    private void load() {
        try {
            if (Files.exists(file)) {
                Files.readAllLines(file).stream()
                        .skip(1)
                        .map(Result::parse)
                        .forEach(result -> rows.put(result.getKey(), result));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
