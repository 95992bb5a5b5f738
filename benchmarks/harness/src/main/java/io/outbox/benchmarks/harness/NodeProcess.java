package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.Node;
import io.outbox.benchmarks.node.NodeMain;
import io.outbox.benchmarks.node.NodeRpc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** One JVM of one system. All get the same flags. */
record NodeProcess(Process process, Node node) implements AutoCloseable {
    private static final AtomicInteger started = new AtomicInteger();

    static NodeProcess start(String system, String classPath, String heap, Map<String, String> properties) {
        Path log = Benchmarks.TARGET_DIRECTORY.resolve("logs", system + "-" + started.incrementAndGet() + ".log");
        try {
            Files.createDirectories(Benchmarks.TARGET_DIRECTORY.resolve("logs"));
            var command = new ArrayList<>(List.of(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-Xms" + heap,
                    "-Xmx" + heap,
                    "-XX:+UseParallelGC",
                    "-XX:+ExitOnOutOfMemoryError",
                    "-XX:+DisplayVMOutputToStderr",
                    "-Xlog:disable",
                    "--enable-native-access=ALL-UNNAMED",
                    "-cp",
                    classPath,
                    NodeMain.class.getName(),
                    "--spring.profiles.include=" + system));
            properties.forEach((name, value) -> command.add("--" + name + "=" + value));
            Process process =
                    new ProcessBuilder(command).redirectError(log.toFile()).start();
            return new NodeProcess(process, NodeRpc.connect(process, log));
        } catch (IOException e) {
            throw new UncheckedIOException("Could not start " + system + "; see " + log, e);
        }
    }

    Duration getCpuTime() {
        return process.info().totalCpuDuration().orElseThrow();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
