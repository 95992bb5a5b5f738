package io.outbox.benchmarks.faults.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.outbox.testservers.Database;
import io.outbox.testservers.TcpProxy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A writer's or a relay's JVM, with its own proxy to the database. Only one thread at a time may start, stop or signal it;
 * any thread may send a command.
 */
public final class ApplicationProcess implements AutoCloseable {
    private static final int MAX_START_ATTEMPTS = 20;
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final String name;
    private final JvmImage image;
    private final TcpProxy proxy;
    private final Path logFile;
    private final List<String> arguments;
    private volatile List<String> settings = List.of();
    private volatile @Nullable Process process;
    private volatile boolean closed;

    ApplicationProcess(
            String name, JvmImage image, FailoverDatabase server, Path logDirectory, List<String> arguments) {
        this.name = name;
        this.image = image;
        this.proxy = server.createProxy();
        this.logFile = logDirectory.resolve(name + ".log");
        Database database = server.connectThrough(proxy);
        this.arguments = Stream.concat(
                        arguments.stream(),
                        Stream.of(
                                "--spring.datasource.url=" + database.url(),
                                "--spring.datasource.username=" + database.user(),
                                "--spring.datasource.password=" + database.password()))
                .toList();
    }

    public TcpProxy getDatabaseProxy() {
        return proxy;
    }

    /** Sets the additional arguments of every later start. */
    public void setSettings(List<String> settings) {
        this.settings = settings;
    }

    /** Returns when the application is ready. It retries as a supervisor would, since start-up needs the database. */
    public void start() throws IOException, InterruptedException {
        var builder = new ProcessBuilder(Stream.of(image.createCommand(), arguments, settings)
                        .flatMap(List::stream)
                        .toList())
                .redirectError(Redirect.appendTo(logFile.toFile()));
        for (int attempt = 0; attempt < MAX_START_ATTEMPTS && !closed; attempt++) {
            Process started = builder.start();
            process = started;
            Instant deadline = Instant.now().plus(TIMEOUT);
            while (started.isAlive()) {
                if (started.getInputStream().available() > 0) {
                    return;
                }
                if (Instant.now().isAfter(deadline)) {
                    throw createFailure("is not ready after " + TIMEOUT);
                }
                Thread.sleep(50);
            }
        }
        throw createFailure("exited during each of " + MAX_START_ATTEMPTS + " starts");
    }

    public void kill() throws InterruptedException {
        requireRunning().destroyForcibly().waitFor();
    }

    /** Sends the signal with this name, such as {@code STOP}. */
    public void sendSignal(String signal) throws IOException, InterruptedException {
        String command = "kill -" + signal + " " + requireRunning().pid();
        if (new ProcessBuilder("sh", "-c", command).start().waitFor() != 0) {
            throw createFailure("did not receive SIG" + signal);
        }
    }

    /** Writes a line to the standard input of the current process, if there is one. */
    public synchronized void sendCommand(String command) {
        try {
            var input = requireNonNull(process).getOutputStream();
            input.write((command + "\n").getBytes(UTF_8));
            input.flush();
        } catch (IOException _) {
            // Another fault has killed the process.
        }
    }

    /** Sends SIGTERM, and returns the duration of the shutdown. */
    public Duration stop() throws InterruptedException {
        Instant start = Instant.now();
        Process stopping = requireRunning();
        stopping.toHandle().destroy();
        if (!stopping.waitFor(TIMEOUT)) {
            throw createFailure("has not shut down after " + TIMEOUT);
        }
        return Duration.between(start, Instant.now());
    }

    /** Throws if the process has exited unexpectedly, which a restart must not hide. */
    Process requireRunning() {
        Process current = process;
        if (current == null || !current.isAlive()) {
            throw createFailure("exited unexpectedly");
        }
        return current;
    }

    boolean hasLogged(String text) {
        try {
            return new String(Files.readAllBytes(logFile), UTF_8).contains(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        closed = true;
        Process current = process;
        if (current != null) {
            current.destroyForcibly().onExit().join();
        }
    }

    @Override
    public String toString() {
        return name;
    }

    private IllegalStateException createFailure(String problem) {
        return new IllegalStateException(name + " " + problem + "; see " + logFile);
    }
}
