package io.outbox.jdbc.internal.relay;

import static io.outbox.OutboxAdmin.BROKER;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.HeldEvent;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.OutboxFixture;
import io.outbox.jdbc.TestSqlDialect;
import io.outbox.jdbc.internal.store.postgresql.LowWatermarksProbe;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three writers, two relays, a faulty destination and an operator on one queue, all on the test's thread. */
final class RelaySimulation implements AutoCloseable {

    enum Kind {
        PUBLISH(12),
        COMMIT(7),
        ROLLBACK(1),
        SPRING_TRANSACTION(5),
        QUEUE_ROUND(12),
        HELD_ROUND(7),
        POLL(9),
        RESTART_RELAY(1),
        RETRY(2),
        DISCARD(1),
        ERASE(1),
        PAUSE_OR_RESUME(1);

        final int weight;

        Kind(int weight) {
            this.weight = weight;
        }
    }

    record Step(Kind kind, int seed) {}

    private static final RelaySettings SMALL_ROUNDS =
            RelaySettings.DEFAULTS.withBatchSize(4).withBatchBytes(1024);
    private static final RetrySettings RETRY = new RetrySettings(2, Duration.ofDays(1), Duration.ofDays(1));

    private final OutboxFixture fixture;
    private final InvariantChecker invariants = new InvariantChecker();
    private final List<Connection> writers = new ArrayList<>();
    private final List<List<String>> written = List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    private final SteppedRelay[] relays = new SteppedRelay[2];
    private final List<String> violations = new ArrayList<>();
    private Random random;
    private boolean faulty = true;
    private boolean paused;
    private boolean inRound;

    RelaySimulation(OutboxFixture fixture) throws SQLException {
        this.fixture = fixture;
        Stream.of("event", "held", "held_key")
                .forEach(table -> fixture.jdbc.execute(fixture.qualifySchema("DELETE FROM io_outbox.outbox_" + table)));
        fixture.admin.resume(BROKER);
        for (int i = 0; i < written.size(); i++) {
            writers.add(fixture.beginTransaction());
        }
        Arrays.setAll(relays, this::createRelay);
    }

    void runStep(Step step) throws SQLException {
        random = new Random(step.seed() * 0x9E3779B97F4A7C15L);
        int writer = random.nextInt(writers.size());
        int relay = random.nextInt(relays.length);
        switch (step.kind()) {
            case PUBLISH ->
                publish(written.get(writer), event -> fixture.publisher.publish(writers.get(writer), event));
            case COMMIT -> commit(writer);
            case ROLLBACK -> {
                writers.get(writer).rollback();
                written.get(writer).clear();
            }
            case SPRING_TRANSACTION -> {
                List<String> ids = new ArrayList<>();
                fixture.runInTransaction(
                        () -> IntStream.range(0, 4).forEach(i -> publish(ids, fixture.publisher::publish)));
                invariants.recordCommit(ids);
            }
            case QUEUE_ROUND -> relays[relay].runQueueRound();
            case HELD_ROUND -> {
                makeRetriesDue();
                relays[relay].runHeldRound();
            }
            case POLL -> relays[relay].poll();
            case RESTART_RELAY -> relays[relay] = createRelay(relay);
            case RETRY ->
                pickHead()
                        .ifPresent(id ->
                                assertThat(fixture.admin.retry(BROKER, id)).isTrue());
            case DISCARD ->
                pickHead().filter(this::hasFailed).ifPresent(id -> {
                    assertThat(fixture.admin.discard(BROKER, id)).isTrue();
                    invariants.recordDiscard(id);
                });
            case ERASE -> {
                String key = "key" + random.nextInt(4);
                fixture.admin.erase("orders", key);
                invariants.recordErase(key);
            }
            case PAUSE_OR_RESUME -> {
                paused = !paused;
                (paused ? (Consumer<String>) fixture.admin::pause : (Consumer<String>) fixture.admin::resume)
                        .accept(BROKER);
            }
        }
    }

    void checkInvariants() {
        assertThat(violations).isEmpty();
        invariants.checkInvariants(readStoredIds(), readHeads());
        fixture.jdbc.query(fixture.qualifySchema("SELECT lane, position FROM io_outbox.outbox_event"), row -> {
            for (SteppedRelay relay : relays) {
                assertThat(row.getLong(2))
                        .as("a row above its low watermark")
                        .isGreaterThan(
                                LowWatermarksProbe.getWatermarks(relay.queue).get(row.getInt(1)));
            }
        });
    }

    /** Once the faults end, one relay must deliver everything, without a verification scan. */
    void disableFaultsAndDrain() throws SQLException {
        faulty = false;

        for (int writer = 0; writer < writers.size(); writer++) {
            commit(writer);
        }
        paused = false;
        fixture.admin.resume(BROKER);
        fixture.admin.retryDead(BROKER);
        // The first pass stores the failures of timed-out rounds, which the second retries.
        for (int pass = 0; pass < 2; pass++) {
            makeRetriesDue();
            relays[0].catchUp();
            while (relays[0].runHeldRound().hasMore()) {}
        }
        checkInvariants();
        assertThat(readStoredIds()).isEmpty();
        assertThat(fixture.countRows("io_outbox.outbox_held_key")).isZero();
    }

    private SteppedRelay createRelay(int index) {
        return new SteppedRelay(fixture.pool, (records, timeout) -> deliver(index, records), SMALL_ROUNDS, RETRY);
    }

    private List<Outcome> deliver(int relay, List<OutboxRecord> records) {
        if (paused) {
            violations.add("delivered while paused");
        }
        if (faulty && !inRound && random.nextInt(3) == 0) {
            overlapWith(relays[1 - relay]);
        }
        Set<Object> stopped = new HashSet<>();
        List<Outcome> outcomes = new ArrayList<>();
        for (OutboxRecord record : records) {
            Outcome outcome = stopped.contains(record.orderingKey()) ? Outcome.UNSENT : send(record.id());
            if (!(outcome instanceof Outcome.Delivered)) {
                stopped.add(record.orderingKey());
            }
            outcomes.add(outcome);
        }
        if (faulty && random.nextInt(8) == 0) {
            // Half of these are a crash of the process, and half an exception from a sink that leaves its interrupt
            // flag set.
            relays[relay].stopping.set(random.nextBoolean());
            Thread.currentThread().interrupt();
            throw new SinkError();
        }
        if (faulty && random.nextInt(60) == 0) {
            relays[relay].exceedTimeout();
        }
        return outcomes;
    }

    /** While one relay is in the middle of a round, a writer commits and the other relay works. */
    private void overlapWith(SteppedRelay other) {
        inRound = true;
        try {
            commit(random.nextInt(writers.size()));
            other.poll();
            var _ = random.nextBoolean() ? other.runQueueRound() : other.runHeldRound();
        } catch (SQLException | RuntimeException e) {
            violations.add(e.toString());
        } finally {
            inRound = false;
        }
    }

    private Outcome send(String id) {
        return switch (faulty ? random.nextInt(12) : -1) {
            case 0, 1 -> {
                invariants.recordRefusal(id);
                yield new Outcome.Refused("refused");
            }
            case 2 -> new Outcome.Blocked("blocked");
            case 3 -> new Outcome.Unavailable("down");
            case 4 -> {
                invariants.recordArrival(id, false);
                yield Outcome.UNSENT;
            }
            default -> {
                invariants.recordArrival(id, true);
                yield Outcome.DELIVERED;
            }
        };
    }

    private void publish(List<String> transaction, Function<OutboxEvent, UUID> publisher) {
        String key = random.nextInt(6) == 0 ? null : "key" + random.nextInt(4);
        String id = publisher
                .apply(OutboxEvent.to("orders").key(key).payload(new byte[random.nextInt(4) == 0 ? 700 : 10]))
                .toString();
        invariants.recordWrite(id, key, transaction);
        transaction.add(id);
    }

    private void commit(int writer) throws SQLException {
        writers.get(writer).commit();
        invariants.recordCommit(written.get(writer));
        written.get(writer).clear();
    }

    private void makeRetriesDue() {
        fixture.jdbc.update(
                fixture.qualifySchema("UPDATE io_outbox.outbox_held_key SET next_try = %s WHERE next_try IS NOT NULL"
                        .formatted(TestSqlDialect.selectByDatabase(
                                "'2000-01-01'::timestamptz + number * interval '1 second'",
                                "'2000-01-01' + INTERVAL number SECOND",
                                "DATEADD(SECOND, number, TIMESTAMP '2000-01-01 00:00:00')"))));
    }

    private List<String> readStoredIds() {
        return fixture.jdbc.queryForList(
                fixture.qualifySchema(
                        "SELECT id FROM io_outbox.outbox_event UNION ALL SELECT id FROM io_outbox.outbox_held"),
                String.class);
    }

    private List<HeldEvent> readHeads() {
        return fixture.admin.held(BROKER, null, 1000).events();
    }

    private boolean hasFailed(String id) {
        return readHeads().stream().anyMatch(head -> head.id().equals(id) && head.error() != null);
    }

    private Optional<String> pickHead() {
        List<HeldEvent> heads = readHeads();
        return heads.isEmpty()
                ? Optional.empty()
                : Optional.of(heads.get(random.nextInt(heads.size())).id());
    }

    @Override
    public void close() throws SQLException {
        for (Connection writer : writers) {
            writer.close();
        }
    }

    private static final class SinkError extends Error {}
}
