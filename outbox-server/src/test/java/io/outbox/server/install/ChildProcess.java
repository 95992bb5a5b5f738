package io.outbox.server.install;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/** A child process whose stdout and stderr are redirected to files. */
record ChildProcess(Process process, Path out, Path err) implements AutoCloseable {

    static ChildProcess start(Path directory, Object... command) throws IOException {
        Path out = createTemporaryFile();
        Path err = createTemporaryFile();
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.of(command).map(Object::toString).toList())
                .directory(directory.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        return new ChildProcess(builder.start(), out, err);
    }

    static ChildProcess startJar(Path directory, Path jar, Object... arguments) throws IOException {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        return start(
                directory,
                Stream.concat(Stream.of(java, "-XX:TieredStopAtLevel=1", "-jar", jar), Stream.of(arguments))
                        .toArray());
    }

    /** Waits for the exit code, and returns the standard output. */
    String awaitExitCode(int code) throws IOException, InterruptedException {
        try (this) {
            assertThat(process.waitFor(Duration.ofMinutes(10)))
                    .as("ended: %s", this)
                    .isTrue();
            assertThat(process.exitValue()).as("exit code: %s", this).isEqualTo(code);
            return Files.readString(out);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }

    @Override
    public String toString() {
        try {
            return Files.readString(out) + Files.readString(err);
        } catch (IOException e) {
            return e.toString();
        }
    }

    private static Path createTemporaryFile() throws IOException {
        Path file = Files.createTempFile("outbox-install", ".log");
        file.toFile().deleteOnExit();
        return file;
    }
}
