package io.outbox.integration;

import static io.outbox.integration.TestApplication.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A program in a JVM of its own. */
record JvmProcess(Process process, Path log) implements AutoCloseable {
    static final List<String> CLASS_PATH =
            List.of(System.getProperty("java.class.path").split(File.pathSeparator));

    /** The settings become system properties. */
    static JvmProcess start(
            Path directory, List<String> classPath, List<String> settings, Class<?> main, String... arguments)
            throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                String.join(File.pathSeparator, classPath)));
        settings.forEach(setting -> command.add("-D" + setting));
        command.add(main.getName());
        command.addAll(List.of(arguments));
        Path log = Files.createTempFile(directory, main.getSimpleName(), ".log");
        return new JvmProcess(
                new ProcessBuilder(command)
                        .redirectErrorStream(true)
                        .redirectOutput(log.toFile())
                        .start(),
                log);
    }

    String readOutput() throws IOException {
        return Files.readString(log);
    }

    /** Returns the output. */
    String awaitSuccess() throws IOException, InterruptedException {
        assertThat(process.waitFor(TIMEOUT.multipliedBy(3))).as(readOutput()).isTrue();
        assertThat(process.exitValue()).as(readOutput()).isZero();
        return readOutput();
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
