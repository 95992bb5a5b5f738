package io.outbox.benchmarks.faults.cluster;

import io.outbox.benchmarks.faults.application.FaultApplication;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.springframework.util.FileSystemUtils;

/**
 * A copy of this build's classes and a class data archive, which halves the CPU time of each start of the application.
 * The copy also isolates a run from a later build of the checkout.
 */
final class JvmImage implements AutoCloseable {
    private final Path directory = Files.createTempDirectory("outbox-faults");
    private final Path archive = directory.resolve("classes.jsa");
    private final String classPath;

    JvmImage() throws IOException {
        List<String> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            // A class data archive supports only jars.
            entries.add(Files.isDirectory(Path.of(entry)) ? createJar(entry, entries.size()) : entry);
        }
        classPath = String.join(File.pathSeparator, entries);
    }

    /** The first process writes the archive when it exits normally, and all later ones read it. */
    List<String> createCommand() {
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+ExitOnOutOfMemoryError",
                // A process restarts often, and seldom runs long enough to benefit from the C2 compiler.
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:+DisplayVMOutputToStderr",
                "-Xlog:disable",
                (Files.exists(archive) ? "-XX:SharedArchiveFile=" : "-XX:ArchiveClassesAtExit=") + archive,
                "-cp",
                classPath,
                FaultApplication.class.getName());
    }

    @Override
    public void close() throws IOException {
        FileSystemUtils.deleteRecursively(directory);
    }

    private String createJar(String classDirectory, int index) throws IOException {
        String jar = directory.resolve(index + ".jar").toString();
        ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
        if (tool.run(System.out, System.err, "--create", "--no-compress", "--file", jar, "-C", classDirectory, ".")
                != 0) {
            throw new IOException("Cannot create a jar of " + classDirectory);
        }
        return jar;
    }
}
