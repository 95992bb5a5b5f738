package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.Node;
import io.outbox.benchmarks.node.Workload;
import io.outbox.testservers.Database;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** One system under test, with its own JVMs, database and topics. */
final class SystemUnderTest implements AutoCloseable {
    /** The system, optionally with a commit and the settings of a variant: {@code outbox@4d6a7f6+outbox.relay.workers=3}. */
    final String name;

    final String system;
    final SharedServers servers;
    final Deployment deployment;
    final Database database;
    final JdbcTemplate sql;
    final DatabaseMaintenance maintenance;
    final BenchmarkTopics topics;

    private final String classPath;
    private final BenchmarkOptions options;
    private final SingleConnectionDataSource connection;
    private final List<NodeProcess> processes = new ArrayList<>();

    SystemUnderTest(String name, Deployment deployment, SharedServers servers, BenchmarkOptions options) {
        this.name = name;
        String[] systemAndCommit = name.split("\\+", 2)[0].split("@", 2);
        this.system = systemAndCommit[0];
        this.classPath = ClassPaths.resolve(system, systemAndCommit.length > 1 ? systemAndCommit[1] : null);
        this.deployment = deployment;
        this.servers = servers;
        this.options = options;
        database = (deployment.isOnMySql() ? servers.getMySql() : servers.postgres).newDatabase();
        connection = new SingleConnectionDataSource(database.url(), database.user(), database.password(), true);
        sql = new JdbcTemplate(connection);
        maintenance =
                deployment.isOnMySql() ? new MySqlMaintenance(sql) : new DatabaseMaintenance.PostgreSqlMaintenance(sql);
        sql.execute("CREATE TABLE orders (id bigint PRIMARY KEY, customer text NOT NULL)");
        topics = new BenchmarkTopics(servers.kafka, deployment.topics());
        topics.create(Map.of());
        if (deployment.isCapture()) {
            CaptureRounds.createTables(sql);
            topics.primePartitions();
        }
        while (processes.size() < deployment.relays() + (deployment.writerRelays() ? 0 : 1)) {
            processes.add(startProcess());
        }
    }

    NodeProcess startProcess() {
        var properties = new LinkedHashMap<>(Map.of(
                "spring.datasource.url",
                        (deployment.networkLatency() ? database.through(servers.postgresProxy) : database).url(),
                "spring.datasource.username", database.user(),
                "spring.datasource.password", database.password(),
                "spring.kafka.bootstrap-servers",
                        deployment.networkLatency()
                                ? servers.kafka.proxiedBootstrapServers()
                                : servers.kafka.bootstrapServers(),
                "logging.level.root", "WARN"));
        properties.put("benchmark.topic-prefix", topics.prefix);
        properties.putAll(deployment.settings());
        properties.putAll(options.settings);
        Stream.of(name.split("\\+")).skip(1).map(it -> it.split("=", 2)).forEach(it -> properties.put(it[0], it[1]));
        return NodeProcess.start(system, classPath, deployment.heap(), properties);
    }

    Node getWriter() {
        return processes.getFirst().node();
    }

    List<NodeProcess> getRelays() {
        return processes.subList(processes.size() - deployment.relays(), processes.size());
    }

    boolean sendsEvents() {
        return !system.equals("none");
    }

    /** Returns the moment from which a drain is timed. */
    Instant startRelays() {
        return Collections.min(
                getRelays().stream().map(relay -> relay.node().startRelay()).toList());
    }

    void stopRelays() {
        getRelays().forEach(relay -> relay.node().stopRelay());
    }

    /** Puts the servers in the same state for every system, then runs the timed part of a round. */
    <T> T runTimed(Supplier<T> part) {
        maintenance.checkpoint();
        servers.flushDisk();
        Node profiled = getRelays().getFirst().node();
        if (options.jfr) {
            profiled.startProfile();
        }
        servers.setLatency(deployment.networkLatency() ? Duration.ofMillis(2) : Duration.ZERO);
        T result = part.get();
        servers.setLatency(Duration.ZERO);
        maintenance.saveStatements(ProfileFiles.getLatestFile("statements.txt"));
        if (options.jfr) {
            profiled.stopProfile(ProfileFiles.getLatestFile("jfr").toString());
        }
        return result;
    }

    /** Stops the relays, and throws unless each of the workload's events is in Kafka. */
    void stopAndVerify(Workload workload) {
        stopRelays();
        if (sendsEvents()) {
            topics.verifyRecords(workload, _ -> {});
        }
    }

    /** Deletes the round's records and rows, so that autovacuum does not run during another system's round. */
    void resetState() {
        topics.deleteRecords();
        sql.execute("TRUNCATE orders");
        maintenance.purgeDeadRows();
    }

    @Override
    public void close() {
        processes.forEach(NodeProcess::close);
        topics.delete();
        connection.destroy();
    }
}
