package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.RemoteService;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** Every scenario, by name. */
final class Scenarios {
    private static final WorkloadTemplate BACKLOG = WorkloadTemplate.backlog(500_000);
    private static final WorkloadTemplate LISTENER_BACKLOG = WorkloadTemplate.backlog(200_000);
    private static final Deployment NO_BROKER = Deployment.DEFAULT.with("outbox.local-topics", "*");
    private static final WorkloadTemplate SINGLE_EVENT_TRANSACTIONS = WorkloadTemplate.unthrottled(30_000, 1);
    private static final WorkloadTemplate PACED =
            WorkloadTemplate.unthrottled(4_000, 1).withRate(500);
    private static final WorkloadTemplate PACED_FAST =
            WorkloadTemplate.unthrottled(7_000, 1).withRate(1_000);

    private static final List<Scenario> COMPARISONS = List.of(
            Scenario.of("drain", DeliveryRounds::drain, BACKLOG, "debezium", "hand-written", "modulith", "namastack"),
            Scenario.of("hot-key", DeliveryRounds::drain, BACKLOG.withSingleKey(), "debezium"),
            Scenario.of("long-transaction", DeliveryRounds::drainUnderOldSnapshot, BACKLOG),
            Scenario.of("steady-1", DeliveryRounds::measureSteadyState, SINGLE_EVENT_TRANSACTIONS, "debezium", "none"),
            Scenario.of(
                    "steady-10",
                    DeliveryRounds::measureSteadyState,
                    WorkloadTemplate.unthrottled(150_000, 10),
                    "debezium",
                    "none"),
            Scenario.of("latency", DeliveryRounds::measureLatency, PACED, "debezium")
                    .withWarmUp(DeliveryRounds::measureLatency, PACED_FAST),
            Scenario.of("far", DeliveryRounds::drain, BACKLOG, "debezium")
                    .withDeployment(Deployment.DEFAULT.withNetworkLatency()),
            Scenario.of("listen", ConsumerRounds::listen, LISTENER_BACKLOG, "db-scheduler")
                    .withDeployment(NO_BROKER)
                    .withWarmUp(ConsumerRounds::listen, WorkloadTemplate.backlog(50_000)),
            Scenario.of(
                            "listen-remote",
                            ConsumerRounds::listenRemotely,
                            WorkloadTemplate.backlog(20_000),
                            "namastack",
                            "db-scheduler")
                    .withDeployment(NO_BROKER
                            .with("spring.profiles.active", RemoteService.PROFILE)
                            .with("spring.datasource.hikari.maximum-pool-size", "10"))
                    .withWarmUpRounds(1),
            Scenario.of("drain-10x", DeliveryRounds::drain, WorkloadTemplate.backlog(5_000_000))
                    .withSingleRound());

    private static final List<Scenario> EXTRAS = List.of(
            createPublishScenario("jpa"),
            createPublishScenario("jdbc"),
            createPublishScenario("sql"),
            Scenario.of("payload-20b", DeliveryRounds::drain, BACKLOG.withPayloadBytes(20, 100)),
            Scenario.of(
                    "payload-500kb",
                    DeliveryRounds::drain,
                    WorkloadTemplate.backlog(1_000).withPayloadBytes(500_000, 1)),
            Scenario.of("big-transaction", DeliveryRounds::drain, BACKLOG.withPayloadBytes(256, 10_000)),
            Scenario.of("topics-1000", DeliveryRounds::drain, BACKLOG)
                    .withDeployment(Deployment.DEFAULT.withTopics(1_000)),
            Scenario.of("retention", DeliveryRounds::drain, BACKLOG)
                    .withDeployment(Deployment.DEFAULT.with("outbox.retention", "1h")),
            Scenario.of("four-relays", DeliveryRounds::drain, BACKLOG)
                    .withDeployment(Deployment.DEFAULT.withRelays(4, true)),
            Scenario.of("latency-remote", DeliveryRounds::measureLatency, PACED)
                    .withWarmUp(DeliveryRounds::measureLatency, PACED_FAST)
                    .withDeployment(Deployment.DEFAULT.withRelays(1, false)),
            Scenario.of("held", HeldRounds::drainHeld, BACKLOG).withSingleRound(),
            Scenario.of("dead-key", HeldRounds::drainWithDeadKey, BACKLOG)
                    .withSingleRound()
                    .withDeployment(Deployment.DEFAULT.with("outbox.retry.max-attempts", "1")),
            Scenario.of(
                            "small-heap",
                            DeliveryRounds::drain,
                            WorkloadTemplate.backlog(2_000).withPayloadBytes(900_000, 1))
                    .withSingleRound()
                    .withDeployment(Deployment.DEFAULT.withHeap("256m")),
            Scenario.of("listen-batches", ConsumerRounds::listen, LISTENER_BACKLOG)
                    .withDeployment(NO_BROKER.with("spring.profiles.active", "batches")),
            Scenario.of("inbox", (sut, _) -> sut.getWriter().runProbe("inboxCalls", ""), WorkloadTemplate.backlog(0))
                    .withoutWarmUp(),
            Scenario.of("replay", ConsumerRounds::replay, BACKLOG)
                    .withSingleRound()
                    .withDeployment(Deployment.DEFAULT.with("outbox.retention", "forever")),
            Scenario.of("delayed-due", DeliveryRounds::drain, BACKLOG)
                    .withDeployment(Deployment.DEFAULT.with("spring.profiles.active", "due")),
            Scenario.of("delayed-waiting", ConsumerRounds::drainWithDelayedEvents, BACKLOG)
                    .withSingleRound(),
            Scenario.of("admin", CostRounds::measureAdminCalls, WorkloadTemplate.backlog(2_000_000))
                    .withSingleRound(),
            Scenario.of("start-up", (sut, _) -> CostRounds.measureStartup(sut), WorkloadTemplate.backlog(0), "none")
                    .withoutWarmUp(),
            Scenario.of("idle", (sut, _) -> CostRounds.measureIdle(sut), WorkloadTemplate.backlog(0))
                    .withSingleRound(),
            Scenario.of(
                            "table-size",
                            CostRounds::measureTableSize,
                            WorkloadTemplate.unthrottled(3_000_000, 10).withRate(500))
                    .withSingleRound()
                    .withoutWarmUp());

    /** The driver keeps 256 prepared statements by default, and the writers have one for each table. */
    private static final Deployment CAPTURE_DEPLOYMENT = Deployment.DEFAULT
            .withTopics(CaptureRounds.CAPTURED_TABLE_COUNT)
            .with("spring.profiles.active", "capture")
            .with("spring.datasource.hikari.data-source-properties.preparedStatementCacheQueries", "1000");

    private static final WorkloadTemplate CHANGES =
            WorkloadTemplate.unthrottled(90_000, 10).withPayloadBytes(100, 10);

    private static final List<Scenario> CAPTURE = List.of(
            Scenario.of("capture", CaptureRounds::measureSteadyState, CHANGES, "debezium", "none")
                    .withDeployment(CAPTURE_DEPLOYMENT),
            Scenario.of("capture-backlog", CaptureRounds::backlog, CHANGES, "debezium", "none")
                    .withDeployment(CAPTURE_DEPLOYMENT),
            Scenario.of(
                            "capture-million",
                            CaptureRounds::measureLargeTable,
                            WorkloadTemplate.backlog(1_000_000),
                            "none")
                    .withDeployment(CAPTURE_DEPLOYMENT)
                    .withSingleRound()
                    .withWarmUp(CaptureRounds::measureLargeTable, WorkloadTemplate.backlog(100_000)),
            Scenario.of(
                            "capture-install",
                            (sut, _) -> CaptureRounds.measureInstallation(sut),
                            WorkloadTemplate.backlog(0))
                    .withDeployment(CAPTURE_DEPLOYMENT)
                    .withoutWarmUp());

    private static final List<Scenario> ON_MYSQL = Stream.of(
                    Scenario.of("drain-mysql", DeliveryRounds::drain, WorkloadTemplate.backlog(300_000), "debezium"),
                    Scenario.of(
                            "steady-1-mysql",
                            DeliveryRounds::measureSteadyState,
                            WorkloadTemplate.unthrottled(10_000, 1),
                            "debezium"),
                    Scenario.of(
                            "steady-10-mysql",
                            DeliveryRounds::measureSteadyState,
                            WorkloadTemplate.unthrottled(60_000, 10),
                            "debezium"),
                    Scenario.of("latency-mysql", DeliveryRounds::measureLatency, PACED, "debezium")
                            .withWarmUp(DeliveryRounds::measureLatency, PACED_FAST),
                    Scenario.of(
                                    "long-transaction-mysql",
                                    DeliveryRounds::drainUnderOldSnapshot,
                                    WorkloadTemplate.backlog(300_000))
                            .withSingleRound())
            .map(scenario -> scenario.withDeployment(Deployment.DEFAULT.withMySql()))
            .toList();

    private Scenarios() {}

    static Stream<Scenario> findByName(String name) {
        return switch (name) {
            case "all" -> COMPARISONS.stream();
            case "mysql" -> ON_MYSQL.stream();
            case "extras" -> EXTRAS.stream();
            case "capture" -> CAPTURE.stream();
            case "capture-alone" -> CAPTURE.stream().limit(1);
            default ->
                Stream.of(getAllScenarios()
                        .filter(it -> it.name().equals(name))
                        .findAny()
                        .orElseThrow(() ->
                                new IllegalArgumentException("No scenario is called '" + name + "'; see --help")));
        };
    }

    /** As {@code steady-1}, in another way of publishing. */
    private static Scenario createPublishScenario(String profile) {
        return Scenario.of("publish-" + profile, DeliveryRounds::measureSteadyState, SINGLE_EVENT_TRANSACTIONS)
                .withDeployment(Deployment.DEFAULT.with("spring.profiles.active", profile));
    }

    private static Stream<Scenario> getAllScenarios() {
        return Stream.of(COMPARISONS, EXTRAS, CAPTURE, ON_MYSQL).flatMap(List::stream);
    }

    static final class Names implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return getAllScenarios().map(Scenario::name).iterator();
        }
    }
}
