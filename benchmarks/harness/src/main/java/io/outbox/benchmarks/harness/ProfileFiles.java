package io.outbox.benchmarks.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** The profiles of the last round, in files named after the scenario and the system. */
final class ProfileFiles {
    private static final Path DIRECTORY = Benchmarks.TARGET_DIRECTORY.resolve("profiles");

    private ProfileFiles() {}

    static Path getLatestFile(String extension) {
        try {
            return Files.createDirectories(DIRECTORY)
                    .resolve(ProcessHandle.current().pid() + "." + extension);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void renameLatest(String name) {
        for (String extension : List.of("statements.txt", "jfr")) {
            try {
                if (Files.exists(getLatestFile(extension))) {
                    Files.move(
                            getLatestFile(extension),
                            DIRECTORY.resolve(name + "." + extension),
                            StandardCopyOption.REPLACE_EXISTING);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
