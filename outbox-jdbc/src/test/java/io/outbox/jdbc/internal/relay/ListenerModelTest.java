package io.outbox.jdbc.internal.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.OutboxEvent;
import io.outbox.jdbc.OutboxFixture;
import io.outbox.jdbc.SideEffectLog;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.RoutingTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Steps two groups, one of them taking batches, through random schedules. Each event must take effect exactly once in each. */
class ListenerModelTest {
    @AutoClose
    private final OutboxFixture fixture = new OutboxFixture(builder ->
            builder.subscribe("orders", "single").subscribe("orders", "batch").localTopics(List.of("*")));

    private final SideEffectLog sideEffects = new SideEffectLog(fixture);
    private final Random random = new Random(20270105);
    private final List<String> uncommitted = new ArrayList<>();
    private List<ListenerGroupSimulation> groups;

    @Test
    void theInvariantsHoldAfterEveryStep() throws SQLException {
        try (Connection slowWriter = fixture.beginTransaction()) {
            for (int history = 0; history < 30; history++) {
                sideEffects.deleteEntries();
                groups = List.of(createGroup("single:orders", false), createGroup("batch:orders", true));
                for (int step = 0; step < 60; step++) {
                    runStep(slowWriter).checkInvariants();
                }
                commit(slowWriter);
                groups.forEach(this::disableFaultsAndDrain);
            }
        }
    }

    private ListenerGroupSimulation runStep(Connection slowWriter) throws SQLException {
        ListenerGroupSimulation group = groups.get(random.nextInt(2));
        int relay = random.nextInt(2);
        switch (random.nextInt(20)) {
            case 0, 1 -> publish(uncommitted, event -> fixture.publisher.publish(slowWriter, event));
            case 2 -> commit(slowWriter);
            case 3, 4, 5 -> {
                List<String> ids = new ArrayList<>();
                fixture.runInTransaction(
                        () -> IntStream.range(0, 6).forEach(_ -> publish(ids, fixture.publisher::publish)));
                groups.forEach(each -> each.invariants.recordCommit(ids));
            }
            case 6, 7 -> group.relays[relay].poll();
            case 8 -> group.restart(relay);
            case 9 ->
                group.readHeads().stream()
                        .filter(head -> head.error() != null)
                        .findFirst()
                        .ifPresent(head -> {
                            assertThat(fixture.admin.discard(group.name, head.id()))
                                    .isTrue();
                            group.invariants.recordDiscard(head.id());
                        });
            case 10 -> fixture.admin.retryDead(group.name);
            case 11, 12, 13 -> {
                makeRetriesDue();
                group.runRound(relay, true);
            }
            default -> group.runRound(relay, false);
        }
        return group;
    }

    private void disableFaultsAndDrain(ListenerGroupSimulation group) {
        group.faulty = false;
        // A new process, since the old one would still store the failures of its last rounds.
        group.restart(0);
        fixture.admin.retryDead(group.name);
        makeRetriesDue();
        group.relays[0].catchUp();
        while (group.relays[0].runHeldRound().hasMore()) {}
        group.checkInvariants();
        assertThat(group.readStoredIds()).isEmpty();
    }

    private ListenerGroupSimulation createGroup(String name, boolean batch) {
        CaptureContext context = fixture.outbox.captureContext();
        RoutingTable.Subscription subscription = context.transactions()
                .execute(context::readRoutingTable)
                .findSubscription(name)
                .orElseThrow();
        return new ListenerGroupSimulation(fixture, sideEffects, subscription, batch, random);
    }

    private void publish(List<String> transaction, Function<OutboxEvent, UUID> publisher) {
        String key = "key" + random.nextInt(4);
        String id = publisher.apply(OutboxEvent.to("orders").key(key)).toString();
        groups.forEach(group -> group.invariants.recordWrite(id, key, transaction));
        transaction.add(id);
    }

    private void commit(Connection slowWriter) throws SQLException {
        slowWriter.commit();
        groups.forEach(group -> group.invariants.recordCommit(uncommitted));
        uncommitted.clear();
    }

    private void makeRetriesDue() {
        fixture.jdbc.update(
                fixture.outbox
                        .captureContext()
                        .qualifySchema(
                                "UPDATE io_outbox.outbox_held_key SET next_try = '2000-01-01 00:00:00' WHERE next_try IS NOT NULL"));
    }
}
