package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.Node;
import io.outbox.benchmarks.report.Result;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Runs scenarios on the same servers: warms each system, alternates between them, and takes medians. */
final class ScenarioRunner implements AutoCloseable {
    /** These systems get a fraction of the events, so that all rounds have a similar duration. */
    private static final Set<String> SLOW_SYSTEMS = Set.of("modulith", "namastack");

    private static final int WARM_COMPILATION_PERCENT = 10;

    private final SharedServers servers;
    private final BenchmarkOptions options;
    private final Map<Map.Entry<String, Deployment>, SystemUnderTest> reusableSystems = new HashMap<>();

    private record Measurement(Map<String, Double> values, double compilingPercent) {}

    ScenarioRunner(SharedServers servers, BenchmarkOptions options) {
        this.servers = servers;
        this.options = options;
    }

    List<Result> run(Scenario scenario) {
        List<SystemUnderTest> systemsUnderTest =
                Objects.requireNonNullElse(options.systems, scenario.systems()).stream()
                        .map(system -> getOrCreateSystem(system, scenario.deployment()))
                        .toList();
        systemsUnderTest.forEach(sut -> warmUp(scenario, sut));

        var samples = new ArrayList<Result>();
        for (int i = 1; i <= Objects.requireNonNullElse(options.rounds, scenario.rounds()); i++) {
            for (SystemUnderTest sut : systemsUnderTest) {
                int events = Objects.requireNonNullElse(
                        options.events, scenario.load().events());
                runRound(
                                scenario,
                                "round " + i,
                                sut,
                                scenario.round(),
                                scenario.load(),
                                scaleEventCount(sut, events, 50))
                        .values()
                        .forEach((metric, value) -> samples.add(new Result(scenario.name(), sut.name, metric, value)));
            }
        }
        systemsUnderTest.stream()
                .filter(sut -> !reusableSystems.containsValue(sut))
                .forEach(SystemUnderTest::close);
        return Result.medians(samples);
    }

    @Override
    public void close() {
        reusableSystems.values().forEach(SystemUnderTest::close);
    }

    private SystemUnderTest getOrCreateSystem(String system, Deployment deployment) {
        return deployment.equals(Deployment.DEFAULT) || deployment.isCapture() || deployment.isOnMySql()
                ? reusableSystems.computeIfAbsent(
                        Map.entry(system, deployment), _ -> new SystemUnderTest(system, deployment, servers, options))
                : new SystemUnderTest(system, deployment, servers, options);
    }

    /** Repeats rounds until JIT compilation takes less than {@link #WARM_COMPILATION_PERCENT} of one. */
    private void warmUp(Scenario scenario, SystemUnderTest sut) {
        Scenario.WarmUp warmUp = scenario.warmUp();
        int events = scaleEventCount(
                sut, Math.min(warmUp.events(), Objects.requireNonNullElse(options.events, Integer.MAX_VALUE)), 25);
        for (int i = 1; i <= Objects.requireNonNullElse(options.warmUps, warmUp.maxRounds()); i++) {
            if (runRound(scenario, "warm-up " + i, sut, warmUp.round(), warmUp.load(), events)
                            .compilingPercent()
                    < WARM_COMPILATION_PERCENT) {
                return;
            }
        }
    }

    private static Measurement runRound(
            Scenario scenario, String label, SystemUnderTest sut, Round round, WorkloadTemplate load, int count) {
        Node relay = sut.getRelays().getFirst().node();
        Duration compiledBefore = relay.getCompilationTime();
        Instant start = Instant.now();
        // Fewer keys would limit the concurrency of remote calls.
        WorkloadTemplate template = sut.deployment.callsRemoteService() ? load.withEvents(count) : load;
        var values = new TreeMap<>(round.run(sut, template.toWorkload(sut.topics.names, count)));
        sut.resetState();
        ProfileFiles.renameLatest(scenario.name() + "-" + sut.name);
        double millis = Round.computeMillis(start, Instant.now());
        double compiling =
                100 * relay.getCompilationTime().minus(compiledBefore).toMillis() / millis;
        System.out.printf(
                "%-17s %-10s %-15s %,9d events %4.0f s, compiling %3.0f%%  %s%n",
                scenario.name(),
                label,
                sut.name,
                count,
                millis / 1000,
                compiling,
                values.entrySet().stream()
                        .map(it -> it.getKey() + " " + Result.formatValue(it.getValue()))
                        .collect(Collectors.joining("  ")));
        return new Measurement(values, compiling);
    }

    private static int scaleEventCount(SystemUnderTest sut, int events, int divisor) {
        return SLOW_SYSTEMS.contains(sut.system) && !sut.deployment.callsRemoteService()
                ? Math.ceilDiv(events, divisor)
                : events;
    }
}
