package io.outbox.capture.internal.trigger;

import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.source.CaptureStateStore;
import io.outbox.capture.internal.source.CaptureStateStore.Entry;
import io.outbox.capture.internal.trigger.CaptureCheckpoint.Phase;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.RoutingTable;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import tools.jackson.databind.json.JsonMapper;

/** Stores the tables of one stage. Unless a method says otherwise, it runs in a transaction of its own. */
final class TableStateRepository {

    private static final JsonMapper JSON = JsonMapper.shared();

    private final CaptureContext context;
    private final TriggerStageType stageType;
    private final CaptureStateStore store;

    TableStateRepository(CaptureContext context, TriggerStageType stageType) {
        this.context = context;
        this.stageType = stageType;
        store = new CaptureStateStore(context, stageType.kind());
    }

    List<TableState> listStates() {
        return store.listEntries().stream().map(this::toState).toList();
    }

    /** Runs in the caller's transaction. */
    Optional<TableState> findState(String name) {
        return store.findEntry(name).map(this::toState);
    }

    void insertIfAbsent(List<TableState> states) {
        store.insertIfAbsent(states.stream().map(TableStateRepository::toEntry).toList());
    }

    /** Applies {@code update} to the table's state, if it has one, while holding its row lock. */
    Optional<TableState> updateState(String name, UnaryOperator<TableState> update) {
        return context.transactions().execute(() -> store.lockEntry(name).map(entry -> applyUpdate(entry, update)));
    }

    /** As {@link #updateState}, but returns empty if another transaction holds the row lock. */
    Optional<TableState> tryUpdateState(String name, UnaryOperator<TableState> update) {
        return context.transactions().execute(() -> store.tryLockEntry(name).map(entry -> applyUpdate(entry, update)));
    }

    /** Deletes the state of a removed table, unless the stage needs it to convert queued or held changes. */
    void deleteIfDrained(TableName table) {
        context.transactions()
                .run(() -> store.lockEntry(table.toString())
                        .filter(entry -> toState(entry).isInPhase(Phase.REMOVING))
                        .filter(_ -> stageType.id() != CapturedTable.STAGE.id()
                                || !hasRows("= " + stageType.id(), table.toTopicName()))
                        .ifPresent(entry -> store.deleteEntry(entry.name())));
    }

    /** Returns whether the broker or a listener has undelivered events of {@code topic}, in the caller's transaction. */
    boolean hasUndeliveredEvents(String topic) {
        return hasRows(">= " + RoutingTable.BROKER_ID, topic);
    }

    private boolean hasRows(String subscriptionCondition, String topic) {
        String query = context.qualifySchema("""
                SELECT 1 FROM io_outbox.outbox_event WHERE subscription %s AND topic = ?
                UNION ALL SELECT 1 FROM io_outbox.outbox_held WHERE subscription %1$s AND topic = ? LIMIT 1
                """.formatted(subscriptionCondition));
        return !context.transactions().jdbc().queryForList(query, topic, topic).isEmpty();
    }

    private TableState applyUpdate(Entry entry, UnaryOperator<TableState> update) {
        TableState before = toState(entry);
        TableState after = update.apply(before);
        if (!after.equals(before)) {
            store.saveEntry(toEntry(after));
        }
        return after;
    }

    /** Schema version 1 stores no progress for a routed table. */
    private TableState toState(Entry entry) {
        return new TableState(
                JSON.readValue(entry.settings(), stageType.definitionType()),
                entry.progress() == null
                        ? CaptureCheckpoint.INITIAL.withPhase(Phase.STREAMING)
                        : JSON.readValue(entry.progress(), CaptureCheckpoint.class));
    }

    private static Entry toEntry(TableState state) {
        return new Entry(
                state.name().toString(),
                JSON.writeValueAsString(state.definition()),
                JSON.writeValueAsString(state.checkpoint()));
    }
}
