package io.outbox.capture.internal.trigger;

import static java.util.stream.Collectors.joining;

import io.outbox.OutboxException;
import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.trigger.CaptureCheckpoint.Phase;
import io.outbox.capture.internal.trigger.TriggerDialect.TableFingerprint;
import io.outbox.capture.internal.trigger.TriggerInstaller.Plan;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.spi.CaptureContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Reconciles the triggers and stored state of captured and routed tables with the catalog. Instances may run concurrently. */
record TriggerReconciler(
        CaptureContext context,
        Catalog catalog,
        TriggerDialect dialect,
        TriggerSettings settings,
        TriggerInstaller installer,
        TableStateRepository repository,
        SnapshotRunner snapshots) {

    private static final Logger log = LoggerFactory.getLogger(TriggerReconciler.class);

    /** The {@code states} were read before the triggers are, so an active table without triggers has lost them. */
    List<TableDiff> computeDiffs(List<TableState> states) {
        if (states.isEmpty()) {
            return List.of();
        }
        List<TableName> names = states.stream().map(TableState::name).toList();
        Map<TableName, Table> tables = context.transactions().execute(() -> catalog.describeTables(names));
        Map<TableName, TableState> current = new HashMap<>();
        List<TriggerSpec> specs = new ArrayList<>();
        for (TableState state : states) {
            Table table = tables.get(state.name());
            if (table != null) {
                TableState updated = state.applyTable(table);
                current.put(state.name(), updated);
                specs.add(updated.definition().toSpec(table));
            }
        }
        Map<TableName, Plan> plans = installer.planInstallation(specs);
        return states.stream()
                .map(state -> new TableDiff(state, current.getOrDefault(state.name(), state), plans.get(state.name())))
                .toList();
    }

    /** Throws, with the script to run, if a table needs DDL that the settings forbid. */
    void checkMayInstall(List<TableDiff> diffs) {
        String script = diffs.stream()
                .filter(diff -> !diff.statements().isEmpty()
                        && !diff.current().definition().mayInstall(settings))
                .map(diff -> dialect.formatScript(diff.statements()))
                .collect(joining("\n"));
        if (!script.isEmpty()) {
            throw new OutboxException(
                    "Triggers are missing or stale, and outbox.capture.install is false. Run this script:\n" + script);
        }
    }

    /** Throws an {@link OutboxException} if the table still has a problem afterwards. */
    void reconcileTable(TableDiff diff, Duration timeout) {
        TableState state = diff.current();
        Plan plan = diff.plan();
        if (state.isInPhase(Phase.REMOVING)) {
            completeRemoval(state.name(), timeout);
            return;
        }
        if (plan == null) {
            if (state.definition().mayInstall(settings)) {
                // A renamed table keeps the triggers, which would record its changes under the old name.
                installer.removeTriggers(state.name(), timeout);
            }
            throw new OutboxException(diff.findProblem().orElseThrow());
        }
        String name = state.name().toString();
        boolean allowsSnapshot = state.definition().allowsSnapshot();
        if (!state.equals(diff.stored())) {
            repository.updateState(name, stored -> stored.applyTable(plan.spec().table()));
            if (!plan.spec().excludedColumns().isEmpty()) {
                log.info(
                        "Table {} was altered; its excluded columns are {}",
                        name,
                        plan.spec().excludedColumns());
            }
        }
        if (plan.hasGap() && state.isActive()) {
            log.atLevel(allowsSnapshot ? Level.WARN : Level.ERROR)
                    .log(
                            "A trigger of table {} is missing or was disabled, so changes may be unrecorded. {}",
                            name,
                            allowsSnapshot ? "Starting a new snapshot." : "A snapshot would send its current rows.");
            repository.updateState(
                    name, stored -> allowsSnapshot && stored.isActive() ? stored.withPhase(Phase.INSTALLING) : stored);
        }
        if (!plan.statements().isEmpty()) {
            checkMayInstall(List.of(diff));
            installer.installTriggers(plan, timeout);
            log.atLevel(plan.hasGap() ? Level.DEBUG : Level.INFO).log("Updated the triggers of table {}", name);
        }
        if (plan.hasGap() || state.isInPhase(Phase.INSTALLING)) {
            Phase next = state.definition().needsInitialSnapshot() ? Phase.SNAPSHOT : Phase.STREAMING;
            repository.updateState(
                    name, stored -> stored.isInPhase(Phase.INSTALLING) ? stored.withPhase(next) : stored);
            snapshots.readFirstChunk(name);
        } else if (state.isInPhase(Phase.SNAPSHOT)) {
            snapshots.scheduleTable(name);
        }
        if (!state.checkpoint().addedColumns().isEmpty()) {
            resnapshotAfterColumnAdded(state, plan.spec());
        }
        if (diff.findLimitation().isPresent()) {
            throw new OutboxException(diff.findLimitation().get());
        }
    }

    void completeRemoval(TableName table, Duration timeout) {
        installer.removeTriggers(table, timeout);
        repository.deleteIfDrained(table);
    }

    /** Returns whether the table is active. */
    boolean restartSnapshot(String name) {
        return updateAndSchedule(name, state -> state.isActive() ? state.withPhase(Phase.SNAPSHOT) : state);
    }

    /** A table that has become a partition of another active table would have its changes recorded twice. */
    void removeAttachedPartitions(List<TableState> states) {
        Set<TableName> active = states.stream()
                .filter(TableState::isActive)
                .map(TableState::name)
                .collect(Collectors.toSet());
        context.transactions().execute(() -> catalog.findPartitionRoots(active)).forEach((partition, root) -> {
            if (active.contains(root)) {
                repository.updateState(partition.toString(), state -> state.withPhase(Phase.REMOVING));
            }
        });
    }

    /** Detects each TRUNCATE that has fired no trigger. */
    void detectTruncates(List<TableDiff> diffs) {
        Map<TableName, TriggerSpec> specs = new HashMap<>();
        for (TableDiff diff : diffs) {
            if (diff.plan() != null && diff.plan().spec().operations().contains(Operation.TRUNCATE)) {
                specs.put(diff.stored().name(), diff.plan().spec());
            }
        }
        Map<TableName, TableFingerprint> fingerprints =
                context.transactions().execute(() -> dialect.readFingerprints(specs.keySet()));
        for (TableDiff diff : diffs) {
            TriggerSpec spec = specs.get(diff.stored().name());
            TableFingerprint fingerprint = fingerprints.get(diff.stored().name());
            if (spec != null
                    && fingerprint != null
                    && !fingerprint.equals(diff.stored().checkpoint().fingerprint())) {
                updateAndSchedule(diff.stored().name().toString(), state -> compareFingerprints(state, spec));
            }
        }
    }

    /**
     * Re-reads the fingerprint while holding the {@code outbox_capture} row lock. Otherwise a newer one that another
     * instance has stored would be mistaken for a TRUNCATE.
     */
    private TableState compareFingerprints(TableState state, TriggerSpec spec) {
        TableFingerprint previous = state.checkpoint().fingerprint();
        TableFingerprint current =
                dialect.readFingerprints(List.of(state.name())).get(state.name());
        if (current == null) {
            return state;
        }
        TableState updated = state.withCheckpoint(state.checkpoint().withFingerprint(current));
        if (previous == null || previous.id().equals(current.id()) || !state.isActive()) {
            return updated;
        }
        if (!previous.definition().equals(current.definition())) {
            log.warn("Table {} was rebuilt; a TRUNCATE in the same check interval would not be detected", state.name());
            return updated;
        }
        log.warn(
                "Detected TRUNCATE of table {}; emitting a truncate event (op=t) and starting a new snapshot",
                state.name());
        dialect.recordTruncate(spec);
        return updated.withPhase(Phase.SNAPSHOT);
    }

    private void resnapshotAfterColumnAdded(TableState state, TriggerSpec spec) {
        List<String> names = state.checkpoint().addedColumns();
        List<Column> columns = spec.columns().stream()
                .filter(column -> names.contains(column.name()))
                .toList();
        boolean unrecorded = !columns.isEmpty()
                && context.transactions().execute(() -> {
                    context.extendNetworkTimeout();
                    return dialect.hasUnrecordedValues(state.name(), columns);
                });
        boolean snapshot = unrecorded && state.definition().allowsSnapshot();
        if (unrecorded) {
            log.warn("Events of table {} may lack the new columns {} (snapshot={})", state.name(), names, snapshot);
        }
        updateAndSchedule(state.name().toString(), stored -> {
            List<String> remaining = new ArrayList<>(stored.checkpoint().addedColumns());
            boolean removed = remaining.removeAll(names);
            TableState updated = stored.withCheckpoint(stored.checkpoint().withAddedColumns(remaining));
            return snapshot && removed && stored.isActive() ? updated.withPhase(Phase.SNAPSHOT) : updated;
        });
    }

    /** Returns whether a snapshot is in progress after {@code update}. */
    private boolean updateAndSchedule(String name, UnaryOperator<TableState> update) {
        boolean inSnapshot = repository
                .updateState(name, update)
                .filter(state -> state.isInPhase(Phase.SNAPSHOT))
                .isPresent();
        if (inSnapshot) {
            snapshots.scheduleTable(name);
        }
        return inSnapshot;
    }
}
