package io.outbox.testservers;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Locates the executables of installed servers. */
final class Executables {
    /** The installation directories of Debian and .ci/install. */
    private static final String DEFAULT_DIRECTORIES =
            String.join(File.pathSeparator, "/usr/sbin", "/usr/bin", "/opt/outbox-mysql/bin");

    private Executables() {}

    /** The property {@code outbox.test.<name>} or the variable {@code OUTBOX_TEST_<NAME>} takes precedence over the PATH. */
    static Optional<Path> find(String name) {
        return Optional.ofNullable(System.getProperty(toPropertyName(name), System.getenv(toVariableName(name))))
                .map(Path::of)
                .or(() -> Stream.of(System.getenv().getOrDefault("PATH", ""), DEFAULT_DIRECTORIES)
                        .flatMap(Pattern.compile(File.pathSeparator)::splitAsStream)
                        .map(directory -> Path.of(directory, name))
                        .filter(Files::isExecutable)
                        // MariaDB installs itself under MySQL's name too.
                        .filter(path -> Unchecked.get(path::toRealPath).endsWith(name))
                        .findFirst());
    }

    static Path require(String name) {
        return find(name)
                .orElseThrow(() -> new IllegalStateException("Found no " + name
                        + ". Install it and put it on the PATH, or give its path in -D" + toPropertyName(name) + " or "
                        + toVariableName(name) + "."));
    }

    private static String toPropertyName(String name) {
        return "outbox.test." + name;
    }

    private static String toVariableName(String name) {
        return toPropertyName(name).replaceAll("[.-]", "_").toUpperCase(Locale.ROOT);
    }
}
