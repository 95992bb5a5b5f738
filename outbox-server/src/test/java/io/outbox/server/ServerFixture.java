package io.outbox.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.outbox.Backlog;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.OutboxBuilder;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.server.bootstrap.CommandLineSettings;
import io.outbox.server.bootstrap.ServerApplication;
import io.outbox.server.command.RootCommand;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.awaitility.core.ConditionFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A database, an application that uses it, and the server's commands with settings for it. */
final class ServerFixture implements AutoCloseable {

    final Database database = TestDatabases.newDatabase();
    final HikariDataSource pool = new HikariDataSource();
    final JdbcTemplate jdbc = new JdbcTemplate(pool);
    final Map<String, String> settings = new HashMap<>();
    final List<String> delivered = new CopyOnWriteArrayList<>();

    /** While true, the application's sink rejects payloads that start with "bad". */
    volatile boolean rejectBadPayloads = true;

    Outbox outbox;

    ServerFixture() {
        pool.setJdbcUrl(database.url());
        pool.setUsername(database.user());
        pool.setPassword(database.password());
        pool.setMinimumIdle(0);
        settings.put("spring.datasource.url", database.url());
        settings.put("spring.datasource.username", database.user());
        settings.put("spring.datasource.password", database.password());
        settings.put("spring.kafka.bootstrap-servers", KafkaCluster.shared().bootstrapServers());
        settings.put("page.port", "0");
    }

    static ConditionFactory awaitCondition() {
        return await().atMost(Duration.ofSeconds(60)).pollInterval(Duration.ofMillis(20));
    }

    /** Installs the schema. The application's relay is not started, and gives an event one attempt. */
    ServerFixture install(UnaryOperator<OutboxBuilder> customizer) {
        outbox = customizer
                .apply(Outbox.builder(pool)
                        .name("shop")
                        .retention(Retention.FOREVER)
                        .retry(new RetrySettings(1, Duration.ofMillis(1), Duration.ofMillis(1)))
                        .sink((records, _) -> deliver(records)))
                .build();
        return this;
    }

    ServerFixture install() {
        return install(builder -> builder);
    }

    private List<Outcome> deliver(List<OutboxRecord> records) {
        Set<Object> blockedKeys = new HashSet<>();
        List<Outcome> outcomes = new ArrayList<>();
        for (OutboxRecord record : records) {
            String payload = new String(Objects.requireNonNullElse(record.payload(), new byte[0]), UTF_8);
            if (blockedKeys.contains(record.orderingKey())) {
                outcomes.add(Outcome.UNSENT);
            } else if (rejectBadPayloads && payload.startsWith("bad")) {
                blockedKeys.add(record.orderingKey());
                outcomes.add(new Outcome.Refused("Too bad"));
            } else {
                delivered.add(payload);
                outcomes.add(Outcome.DELIVERED);
            }
        }
        return outcomes;
    }

    String publish(String topic, String key, Object payload) {
        return publish(OutboxEvent.to(topic).key(key).payload(payload));
    }

    String publish(OutboxEvent event) {
        try (Connection connection = pool.getConnection()) {
            connection.setAutoCommit(false);
            String id = outbox.publisher().publish(connection, event).toString();
            connection.commit();
            return id;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Relays until nothing is queued and the total of dead events in all subscriptions equals {@code dead}. */
    void relayUntilDead(long dead) {
        outbox.startRelay();
        awaitCondition().until(() -> {
            List<Backlog> all = outbox.admin().backlog();
            return all.stream().allMatch(backlog -> backlog.queued() == 0)
                    && all.stream().mapToLong(Backlog::dead).sum() == dead;
        });
        outbox.stopRelay();
    }

    Backlog getBacklog(String subscription) {
        return outbox.admin().backlog().stream()
                .filter(backlog -> backlog.subscription().equals(subscription))
                .findFirst()
                .orElseThrow();
    }

    ServerApplication startServer() {
        return startServer(Map.of());
    }

    ServerApplication startServer(Map<String, String> overrides) {
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(overrides);
        return ServerApplication.start(new CommandLineSettings(List.of(), all), false);
    }

    void runScript(String script) {
        if (TestDatabases.isPostgreSql()) {
            database.execute(script);
        } else {
            // DELIMITER is a command of MySQL's client. The server parses routine bodies without it.
            database.with("allowMultiQueries=true")
                    .execute(script.replaceAll("DELIMITER .*", "").replace("$$", ";"));
        }
    }

    CommandResult executeCommand(String... arguments) {
        List<String> all = new ArrayList<>();
        settings.forEach((name, value) -> all.add("--" + name + "=" + value));
        all.addAll(List.of(arguments));
        return executeWithoutSettings(all.toArray(String[]::new));
    }

    /** A command with no settings but those in its arguments. */
    static CommandResult executeWithoutSettings(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = RootCommand.execute(new PrintWriter(out, true), new PrintWriter(err, true), arguments);
        return new CommandResult(exitCode, out.toString(), err.toString());
    }

    @Override
    public void close() {
        if (outbox != null) {
            outbox.close();
        }
        pool.close();
    }

    record CommandResult(int exitCode, String out, String err) {

        CommandResult assertExitCode(int expected) {
            if (exitCode != expected) {
                throw new AssertionError("Expected the exit code " + expected + ", but got " + this);
            }
            return this;
        }

        String getOutput() {
            return assertExitCode(0).out();
        }

        JsonNode parseJson() {
            return JsonMapper.shared().readTree(out);
        }
    }
}
