package io.outbox.server.command;

import static picocli.CommandLine.ScopeType.INHERIT;

import io.outbox.server.bootstrap.CommandLineSettings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The options that every command accepts, before or after its name. */
final class GlobalOptions {

    private final List<Path> files = new ArrayList<>();
    private final Map<String, String> values = new LinkedHashMap<>();

    @Option(names = "--json", scope = INHERIT, order = 102, description = "Print the result as JSON.")
    boolean json;

    @Option(names = "--stack-trace", scope = INHERIT, order = 103, description = "Print the stack trace of a failure.")
    boolean stackTrace;

    // Picocli calls these setters once for each subcommand level, so they accumulate.
    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            scope = INHERIT,
            order = 100,
            description = "A .yml or .properties file. Repeatable; later files take precedence.")
    void addFiles(List<Path> arguments) {
        files.removeAll(arguments);
        files.addAll(arguments);
    }

    @Option(
            names = "--set",
            paramLabel = "NAME=VALUE",
            scope = INHERIT,
            order = 101,
            description = "A setting that overrides the files. Equivalent to --NAME=VALUE.")
    void addValues(Map<String, String> arguments) {
        values.putAll(arguments);
    }

    CommandLineSettings toSettings() {
        return new CommandLineSettings(files, values);
    }
}
