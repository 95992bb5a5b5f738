package io.outbox.benchmarks.faults;

import io.outbox.benchmarks.faults.check.Checker;
import io.outbox.benchmarks.faults.check.CounterReport;
import io.outbox.benchmarks.faults.check.DeliveryReport;
import io.outbox.benchmarks.faults.check.FaultTimeline;
import io.outbox.benchmarks.faults.cluster.Cluster;
import io.outbox.benchmarks.faults.cluster.QueueMonitor;
import io.outbox.benchmarks.faults.inject.FaultScheduler;
import io.outbox.benchmarks.faults.ledger.Ledger;
import io.outbox.benchmarks.faults.sabotage.Sabotage;
import io.outbox.benchmarks.report.Result;
import io.outbox.benchmarks.report.ResultFile;
import io.outbox.testservers.Product;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line. It expects the repository's root as its working directory. */
@Command(name = "benchmarks/run faults", sortOptions = false)
final class FaultRun implements Callable<Integer> {
    private static final Path TARGET_DIRECTORY = Path.of("benchmarks", "target");

    /** Ten bursts and a short one, whose backlog is all that remains undelivered when the last fault begins. */
    private static final int FULL_FAULT_COUNT = 305;

    private static final double MIN_DELIVERED_DURING_FAULTS = 0.9;

    @Option(names = "--short", description = "Each type of fault once. It does not update results.tsv.")
    boolean shortRun;

    @Option(
            names = "--database",
            paramLabel = "NAME",
            description = "postgresql, mysql or mariadb; the same as faults-NAME.")
    Product product = Product.POSTGRESQL;

    @Option(names = "--seed", paramLabel = "N", description = "Repeats a run's plan of faults. By default, random.")
    long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(
            names = "--sabotage",
            paramLabel = "NAME",
            description =
                    "A short run with broken relays, in which the checker must find violations: ${COMPLETION-CANDIDATES}.")
    @Nullable
    Sabotage sabotage;

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;

    static void main(String[] arguments) {
        // After each crash, the embedded server's library logs a stack trace because it finds nothing to stop.
        LoggingSystem.get(ClassLoader.getSystemClassLoader()).setLogLevel("io.zonky", LogLevel.OFF);
        // The run's own calls meet each database outage, and are retried.
        LoggingSystem.get(ClassLoader.getSystemClassLoader())
                .setLogLevel("org.springframework.transaction", LogLevel.OFF);
        LoggingSystem.get(ClassLoader.getSystemClassLoader()).setLogLevel("io.outbox", LogLevel.ERROR);
        System.exit(new CommandLine(new FaultRun())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        Instant start = Instant.now();
        Path logDirectory = TARGET_DIRECTORY.resolve("logs", getScenario() + (sabotage == null ? "" : "-" + sabotage));
        System.out.println("Seed " + seed + "; the processes log to " + logDirectory);
        List<String> failures;
        try (var cluster = new Cluster(product, logDirectory)) {
            cluster.startProcesses(seed, sabotage);
            if (sabotage != null && !cluster.hasRelayLogged(Sabotage.APPLIED_MARKER)) {
                failures = List.of("the sabotage " + sabotage + " no longer applies to the relay; update it");
            } else {
                failures = injectAndCheck(cluster);
            }
        }
        failures.forEach(reason -> System.out.println("FAILED with seed " + seed + ": " + reason));
        if (failures.isEmpty()) {
            System.out.println(
                    "Passed in " + Duration.between(start, Instant.now()).toSeconds() + " s"
                            + (sabotage == null ? "" : ": the checker detected " + sabotage));
        }
        return failures.isEmpty() ? 0 : 1;
    }

    /** Returns the reasons why the run has failed. */
    private List<String> injectAndCheck(Cluster cluster) throws Exception {
        boolean full = !shortRun && sabotage == null;
        var scheduler = new FaultScheduler(cluster, product, seed);
        FaultTimeline timeline = scheduler.injectFaults(full ? FULL_FAULT_COUNT : scheduler.getTypeCount());
        // Without the lane lock, held events can remain undelivered indefinitely.
        boolean drained = cluster.drainAndStop(
                sabotage == Sabotage.NO_LANE_LOCK ? Duration.ofSeconds(10) : DeliveryReport.MAX_STALL.plusSeconds(10));
        QueueMonitor monitor = cluster.getMonitor();
        System.out.println(monitor.getRetriedCount() + " dead events were retried");

        var checker = new Checker(cluster.getDataSource(), timeline, System.currentTimeMillis());
        DeliveryReport kafka = checker.checkKafka(cluster.getKafka().bootstrapServers(), Ledger.TOPICS);
        Map<String, DeliveryReport> reports = new LinkedHashMap<>(Map.of("Kafka", kafka));
        for (String group : Ledger.GROUPS) {
            reports.put("group " + group, checker.checkListener(group, Ledger.COUNTED_TOPIC));
        }
        CounterReport counters = CounterReport.check(cluster.getDataSource(), Ledger.COUNTED_TOPIC);
        reports.forEach((destination, report) ->
                report.examples().forEach(example -> System.out.println(destination + ": " + example)));
        List<Result> results = createResults(timeline, kafka, List.copyOf(reports.values()), counters);
        results.forEach(result -> System.out.printf(
                "%-28s " + (result.value() % 1 == 0 ? "%9.0f%n" : "%9.3f%n"), result.metric(), result.value()));
        if (full) {
            new ResultFile(TARGET_DIRECTORY.resolve("results.tsv")).replace(results);
        }
        if (sabotage != null) {
            return sabotage.isDetectedIn(kafka, drained) ? List.of() : List.of("the checker missed " + sabotage);
        }

        List<String> failures = new ArrayList<>();
        reports.forEach((destination, report) -> {
            addIf(failures, report.hasViolations(), destination + " has lost, phantom or reordered events");
            addIf(failures, report.hasStalled(), "a key of " + destination + " stalled for " + report.longestStall());
        });
        addIf(failures, !drained, "the queue did not drain");
        addIf(
                failures,
                !counters.isExact(),
                "a transactional listener's SQL did not take effect exactly once, in order");
        addIf(failures, monitor.getRetriedCount() == 0, "no event became dead, so rejections were not tested");
        monitor.getUnexpectedDeadEvents().stream()
                .limit(5)
                .forEach(event -> failures.add("an event that was not at fault became dead: " + event));
        if (full) {
            scheduler.findUnappliedFaults().forEach(type -> failures.add("no call encountered the fault: " + type));
            addIf(
                    failures,
                    kafka.deliveredDuringFaults() < MIN_DELIVERED_DURING_FAULTS * (double) kafka.events(),
                    "delivered_during_faults is below " + MIN_DELIVERED_DURING_FAULTS);
        }
        return failures;
    }

    private List<Result> createResults(
            FaultTimeline timeline, DeliveryReport kafka, List<DeliveryReport> reports, CounterReport counters) {
        return List.of(
                createResult("faults", timeline.getFaultCount()),
                createResult("events", kafka.events()),
                createResult(
                        "lost", reports.stream().mapToLong(DeliveryReport::lost).sum()),
                createResult(
                        "phantom",
                        reports.stream().mapToLong(DeliveryReport::phantom).sum()),
                createResult(
                        "out_of_order",
                        reports.stream().mapToLong(DeliveryReport::outOfOrder).sum()),
                createResult("duplicates", kafka.duplicates()),
                createResult("delivered_during_faults", (double) kafka.deliveredDuringFaults() / kafka.events()),
                createResult("delivered_with_fault_active", (double) kafka.deliveredWithFaultActive() / kafka.events()),
                createResult(
                        "longest_stall_ms",
                        reports.stream()
                                .mapToLong(it -> it.longestStall().toMillis())
                                .max()
                                .orElseThrow()),
                createResult("counted", counters.counted()),
                createResult("wrong_counters", counters.mismatched()),
                createResult("counted_late", counters.outOfOrder()));
    }

    private Result createResult(String metric, Number value) {
        return new Result(getScenario(), "outbox", metric, value.doubleValue());
    }

    private String getScenario() {
        return product == Product.POSTGRESQL
                ? "faults"
                : "faults-" + product.name().toLowerCase(Locale.ROOT);
    }

    private static void addIf(List<String> failures, boolean condition, String reason) {
        if (condition) {
            failures.add(reason);
        }
    }
}
