package io.outbox.benchmarks.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The class path of each system's JVM. */
final class ClassPaths {
    private ClassPaths() {}

    /** With a {@code commit}, this checkout's benchmark application runs on that commit's libraries. */
    static String resolve(String system, @Nullable String commit) {
        if (commit != null && !system.equals("outbox")) {
            throw new IllegalArgumentException("Only the system outbox takes a commit, not " + system + "@" + commit);
        }
        Path target = Path.of("benchmarks", system.equals("none") ? "hand-written" : system, "target");
        try {
            String dependencies = Files.readString(target.resolve("classpath.txt"));
            if (commit != null) {
                String libraryPrefix = Path.of("outbox-").toAbsolutePath().toString();
                dependencies = Files.readString(buildCommit(commit).resolve("classpath.txt"))
                                .strip() + ":"
                        + Stream.of(dependencies.split(":"))
                                .filter(entry -> !entry.startsWith(libraryPrefix))
                                .collect(Collectors.joining(":"));
            }
            return target.resolve("classes") + ":" + dependencies;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the class path of the system " + system, e);
        }
    }

    private static Path buildCommit(String commit) throws IOException {
        Process process = new ProcessBuilder(".ci/build-commit", commit)
                .redirectError(Redirect.INHERIT)
                .start();
        String directory = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        if (process.onExit().join().exitValue() != 0) {
            throw new IllegalStateException(".ci/build-commit " + commit + " failed");
        }
        return Path.of(directory);
    }
}
