package io.outbox.benchmarks.harness;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

final class BenchmarkOptions {
    @Option(
            names = "--systems",
            split = ",",
            paramLabel = "SYSTEM",
            description =
                    "Instead of each scenario's own: outbox, debezium, hand-written, modulith, namastack, db-scheduler, none, or outbox@COMMIT.")
    @Nullable
    List<String> systems;

    @Option(names = "--rounds", paramLabel = "N", description = "Measured rounds for each system.")
    @Nullable
    Integer rounds;

    @Option(names = "--warm-ups", paramLabel = "N", description = "The maximum number of warm-up rounds.")
    @Nullable
    Integer warmUps;

    @Option(names = "--events", paramLabel = "N", description = "Events in a round.")
    @Nullable
    Integer events;

    @Option(names = "--set", paramLabel = "NAME=VALUE", description = "A Boot property for every system's application.")
    Map<String, String> settings = new LinkedHashMap<>();

    @Option(names = "--jfr", description = "Profile the timed part, into benchmarks/target/profiles.")
    boolean jfr;

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;
}
