package io.outbox.benchmarks.node;

import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.text.ParseException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Starts the application that {@code spring.main.sources} names, and serves the harness. */
public final class NodeMain implements Node {
    private final ConfigurableApplicationContext application;
    private final Relay relay;
    private final WorkloadWriter writers;
    private final Duration startupTime =
            Duration.ofMillis(ManagementFactory.getRuntimeMXBean().getUptime());
    private @Nullable Recording profile;

    private NodeMain(ConfigurableApplicationContext application) {
        this.application = application;
        this.relay = application.getBean(Relay.class);
        this.writers = new WorkloadWriter(
                application.getEnvironment().matchesProfiles("capture")
                        ? new CapturedTableService(
                                application.getBean(TransactionTemplate.class), application.getBean(JdbcTemplate.class))
                        : application.getBean(OrderService.class));
    }

    static void main(String[] arguments) {
        // Standard output carries the replies, so the log must go elsewhere.
        PrintStream replies = System.out;
        System.setOut(System.err);
        try {
            var node = new NodeMain(new SpringApplication().run(arguments));
            node.stopRelay();
            NodeRpc.serve(node, System.in, replies);
        } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
            e.printStackTrace(System.err);
            System.exit(1);
        }
        System.exit(0);
    }

    @Override
    public void prepare(TuningGoal goal) {
        relay.prepare(goal);
    }

    @Override
    public Instant startRelay() {
        return relay.startRelay();
    }

    @Override
    public void stopRelay() {
        relay.stopRelay();
    }

    @Override
    public WriteResult write(Workload workload) {
        return writers.write(workload);
    }

    @Override
    public Duration getStartupTime() {
        return startupTime;
    }

    @Override
    public Duration getCompilationTime() {
        return Duration.ofMillis(ManagementFactory.getCompilationMXBean().getTotalCompilationTime());
    }

    @Override
    public void startRecordingAcknowledgements() {
        AcknowledgementRecorder.start();
    }

    @Override
    public List<Acknowledgement> stopRecordingAcknowledgements() {
        return AcknowledgementRecorder.stop();
    }

    @Override
    public Map<String, Double> runProbe(String name, String topic) {
        return application.getBean(name, Probe.class).measure(topic);
    }

    @Override
    public RemoteService.Statistics awaitRemoteCalls(int eventCount) {
        return RemoteService.awaitEvents(eventCount);
    }

    @Override
    public void startProfile() {
        try {
            profile = new Recording(Configuration.getConfiguration("profile"));
            profile.start();
        } catch (IOException | ParseException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void stopProfile(String file) {
        try (Recording recording = Objects.requireNonNull(profile)) {
            recording.stop();
            recording.dump(Path.of(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
