package io.outbox.benchmarks.faults.cluster;

import io.outbox.benchmarks.faults.ledger.Ledger;
import io.outbox.benchmarks.faults.sabotage.Sabotage;
import io.outbox.jdbc.Outbox;
import io.outbox.testservers.KafkaProcess;
import io.outbox.testservers.Product;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.util.FileSystemUtils;

/** The database, Kafka, the writers and the relays. */
public final class Cluster implements AutoCloseable {
    public static final int RELAY_COUNT = 3;
    public static final int WRITER_COUNT = 2;

    /** A round times out after two thirds of this. The durations in {@code FaultType} depend on it. */
    private static final Duration TAKEOVER_TIME = Duration.ofSeconds(6);

    /** Keeps the relays inside a round for much of the time, so that faults occur while lanes are locked. */
    private static final Duration BROKER_LATENCY = Duration.ofMillis(10);

    private final JvmImage image = new JvmImage();
    private final KafkaProcess kafka = KafkaProcess.start();
    private final FailoverDatabase database;
    private final DataSource dataSource;
    private final Outbox outbox;
    private final QueueMonitor monitor;
    private final List<ApplicationProcess> applications = new CopyOnWriteArrayList<>();
    private final Path logDirectory;

    public Cluster(Product product, Path logDirectory) throws IOException {
        database = new FailoverDatabase(product);
        dataSource = database.connectThrough(database.createProxy()).dataSource();
        var builder = Outbox.builder(dataSource).name("faults");
        Ledger.GROUPS.forEach(group -> builder.subscribe(Ledger.COUNTED_TOPIC, group));
        outbox = builder.build();
        monitor = new QueueMonitor(outbox.admin(), dataSource);
        FileSystemUtils.deleteRecursively(logDirectory);
        this.logDirectory = Files.createDirectories(logDirectory);
        new ResourceDatabasePopulator(new ClassPathResource("ledger.sql")).execute(dataSource);
        Ledger.createRows(dataSource);
        Ledger.TOPICS.forEach(topic -> kafka.createTopic(topic, 4, Map.of("message.timestamp.type", "LogAppendTime")));
        kafka.proxy(0).setLatency(BROKER_LATENCY);
        // A suspended process cannot detect that its parent has exited.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> applications.forEach(ApplicationProcess::close)));
    }

    /** Returns when the relays keep up with the writers. */
    public void startProcesses(long seed, @Nullable Sabotage sabotage)
            throws IOException, InterruptedException, ExecutionException {
        for (int i = 1; i <= RELAY_COUNT; i++) {
            addApplication(
                    "relay-" + i,
                    "--faults.listen=true",
                    "--outbox.relay.takeover-time=" + TAKEOVER_TIME,
                    "--faults.sabotage=" + (sabotage == null ? "" : sabotage.name()));
        }
        for (int i = 1; i <= WRITER_COUNT; i++) {
            addApplication("writer-" + i, "--outbox.relay.enabled=false", "--faults.writer-seed=" + (seed + i));
        }
        // Writes the class data archive.
        applications.getFirst().start();
        applications.getFirst().stop();
        startConcurrently(getRelays());
        startConcurrently(getWriters());
        monitor.awaitSteadyState();
    }

    /** Stops the writers, lets the relays empty the queue, and stops them. Returns whether the queue drained. */
    public boolean drainAndStop(Duration timeout) throws InterruptedException {
        for (ApplicationProcess writer : getWriters()) {
            writer.kill();
        }
        monitor.awaitWriterTransactions();
        getRelays().forEach(ApplicationProcess::requireRunning);
        boolean drained = monitor.awaitEmptyQueue(timeout);
        for (ApplicationProcess relay : getRelays()) {
            System.out.printf("%s shut down in %d ms%n", relay, relay.stop().toMillis());
        }
        return drained;
    }

    public boolean hasRelayLogged(String text) {
        return getRelays().stream().anyMatch(relay -> relay.hasLogged(text));
    }

    public List<ApplicationProcess> getRelays() {
        return applications.subList(0, RELAY_COUNT);
    }

    public List<ApplicationProcess> getWriters() {
        return applications.subList(RELAY_COUNT, RELAY_COUNT + WRITER_COUNT);
    }

    public FailoverDatabase getDatabase() {
        return database;
    }

    public KafkaProcess getKafka() {
        return kafka;
    }

    /** Unpooled, and through a proxy that no fault targets. */
    public DataSource getDataSource() {
        return dataSource;
    }

    /** The outbox of the run's own process, which has no relay. */
    public Outbox getOutbox() {
        return outbox;
    }

    public QueueMonitor getMonitor() {
        return monitor;
    }

    @Override
    public void close() throws IOException {
        try (image;
                database;
                kafka;
                outbox) {
            applications.forEach(ApplicationProcess::close);
        }
    }

    private void addApplication(String name, String... settings) {
        var arguments = new ArrayList<>(List.of(settings));
        arguments.add("--spring.kafka.bootstrap-servers=" + kafka.proxiedBootstrapServers());
        applications.add(new ApplicationProcess(name, image, database, logDirectory, arguments));
    }

    private static void startConcurrently(List<ApplicationProcess> processes)
            throws InterruptedException, ExecutionException {
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Callable<ApplicationProcess>> starts = processes.stream()
                    .<Callable<ApplicationProcess>>map(process -> () -> {
                        process.start();
                        return process;
                    })
                    .toList();
            for (var started : threads.invokeAll(starts)) {
                started.get();
            }
        }
    }
}
