package io.outbox.jdbc.internal.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.HeldEvent;
import io.outbox.Listener;
import io.outbox.NonRetryableEventException;
import io.outbox.jdbc.OutboxFixture;
import io.outbox.jdbc.SideEffectLog;
import io.outbox.jdbc.internal.delivery.TransactionalDelivery;
import io.outbox.jdbc.internal.listener.ContextPropagation;
import io.outbox.jdbc.internal.listener.ListenerGroup;
import io.outbox.jdbc.internal.listener.ListenerInvoker;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.jdbc.spi.RoutingTable;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.transaction.TransactionStatus;

/** One listener group of the model: two relays, a listener that fails at random, and the invariants made to it. */
final class ListenerGroupSimulation {
    private static final RelaySettings SMALL_ROUNDS = RelaySettings.DEFAULTS.withBatchSize(6);
    private static final RetrySettings RETRY = new RetrySettings(2, Duration.ofDays(1), Duration.ofDays(1));

    final InvariantChecker invariants = new InvariantChecker();
    final String name;
    final SteppedRelay[] relays = new SteppedRelay[2];
    boolean faulty = true;

    private final OutboxFixture fixture;
    private final SideEffectLog sideEffects;
    private final RoutingTable.Subscription subscription;
    private final boolean batch;
    private final Random random;
    private final List<String> violations = new ArrayList<>();
    private int effects;
    private boolean inRound;
    private String hungId;

    ListenerGroupSimulation(
            OutboxFixture fixture,
            SideEffectLog sideEffects,
            RoutingTable.Subscription subscription,
            boolean batch,
            Random random) {
        this.random = random;
        this.fixture = fixture;
        this.sideEffects = sideEffects;
        this.subscription = subscription;
        this.batch = batch;
        name = subscription.name();
        restart(0);
        restart(1);
    }

    void restart(int relay) {
        Listener<byte[]> listener = new Listener<byte[]>(
                "orders", "model", byte[].class, batch, events -> events.forEach(event -> handle(relay, event.id())));
        relays[relay] = new SteppedRelay(
                fixture.pool,
                subscription,
                context -> new TransactionalDelivery(
                        context,
                        new ListenerInvoker(
                                ListenerGroup.groupBySubscription(List.of(listener))
                                        .getFirst(),
                                null,
                                new ContextPropagation(List.of()),
                                null,
                                context.observers()),
                        context.transactions().withManager(fixture.pool, fixture.transactionManager),
                        1,
                        null),
                SMALL_ROUNDS,
                RETRY);
    }

    void runRound(int relay, boolean held) {
        var _ = held ? relays[relay].runHeldRound() : relays[relay].runQueueRound();
    }

    List<HeldEvent> readHeads() {
        return fixture.admin.held(name, null, 1000).events();
    }

    List<String> readStoredIds() {
        return fixture.jdbc.queryForList(
                fixture.outbox.captureContext().qualifySchema("""
                SELECT id FROM io_outbox.outbox_event WHERE subscription = ?
                UNION ALL SELECT id FROM io_outbox.outbox_held WHERE subscription = ?
                """), String.class, subscription.id(), subscription.id());
    }

    /** Only work that has committed counts as arrived. */
    void checkInvariants() {
        assertThat(violations).isEmpty();
        List<String> done = sideEffects.getEntries(name);
        done.subList(effects, done.size()).forEach(id -> invariants.recordArrival(id, true));
        effects = done.size();
        List<String> stored = readStoredIds();
        assertThat(Stream.concat(done.stream(), stored.stream()))
                .as("done once, and never both done and stored")
                .doesNotHaveDuplicates();
        invariants.checkInvariants(stored, readHeads());
    }

    /** While a timed-out call is still running, its own process runs more rounds, which must not call its event. */
    private void hangUntilOtherRoundsHaveRun(int relay, String id) {
        if (inRound) {
            return;
        }
        relays[relay].expireCurrentCall();
        hungId = id;
        inRound = true;
        CompletableFuture.runAsync(() -> IntStream.range(0, 4).forEach(i -> runRound(relay, i % 2 == 1)))
                .join();
        inRound = false;
        hungId = null;
    }

    private void handle(int relay, String id) {
        if (id.equals(hungId)) {
            violations.add("called while its earlier call was still running: " + id);
        }
        sideEffects.addEntry(name, id);
        switch (faulty ? random.nextInt(36) : -1) {
            case 0, 1 -> {
                invariants.recordRefusal(id);
                throw new IllegalStateException("refused");
            }
            case 2 -> {
                invariants.recordRefusal(id);
                fixture.transactionTemplate.executeWithoutResult(TransactionStatus::setRollbackOnly);
            }
            case 3 -> throw new IllegalStateException(new SQLException("deadlock", "40001"));
            case 4 -> {
                // A relay that is being stopped records nothing, like one that has died.
                relays[relay].stopping.set(true);
                throw new IllegalStateException("killed");
            }
            case 5, 6, 7 -> overlapWith(1 - relay);
            case 8 -> Thread.currentThread().interrupt();
            case 9 -> throw new UncheckedIOException(new ConnectException("the downstream service is down"));
            case 10 -> {
                invariants.recordRefusal(id);
                throw new NonRetryableEventException("invalid");
            }
            case 11 -> {
                invariants.recordRefusal(id);
                Thread.currentThread().interrupt();
                throw new StackOverflowError();
            }
            case 12 -> {
                invariants.recordRefusal(id);
                if (random.nextInt(8) == 0) {
                    hangUntilOtherRoundsHaveRun(relay, id);
                } else if (random.nextInt(8) == 0) {
                    relays[relay].exceedTimeout();
                }
            }
            default -> {}
        }
    }

    private void overlapWith(int other) {
        if (inRound) {
            return;
        }
        inRound = true;
        try {
            runRound(other, random.nextBoolean());
        } catch (RuntimeException e) {
            violations.add(e.toString());
        } finally {
            inRound = false;
        }
    }
}
