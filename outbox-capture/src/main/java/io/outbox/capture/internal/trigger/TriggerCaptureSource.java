package io.outbox.capture.internal.trigger;

import io.outbox.OutboxException;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.source.CaptureSource;
import io.outbox.capture.internal.trigger.CaptureCheckpoint.Phase;
import io.outbox.capture.source.CaptureStatus;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.SqlExceptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;

/**
 * The lifecycle of a source that uses triggers. A subclass selects the tables and converts the recorded rows. Start-up
 * adds the configured tables to the stored ones and removes none, so instances with different settings can coexist.
 */
public abstract class TriggerCaptureSource implements CaptureSource {

    private static final Logger log = LoggerFactory.getLogger(TriggerCaptureSource.class);
    private static final Duration SNAPSHOT_DELAY = Duration.ofMillis(20);

    /** The tables of an outbox schema. Capturing one would loop. */
    private static final Pattern OUTBOX_TABLES = Pattern.compile(
            "outbox_(info|subscription|lane|lock|event|held|held_key|history|delayed|inbox|capture|row_hash|tally|instance|(capture_)?migration)");

    protected final CaptureContext context;
    protected final Catalog catalog;
    final TriggerSettings settings;
    final TableStateRepository repository;
    private final TriggerDialect dialect;
    private final TriggerStageType stageType;

    private final TriggerInstaller installer;
    private final SnapshotRunner snapshots;
    private final TriggerReconciler reconciler;
    private Set<String> loggedProblems = Set.of();

    protected TriggerCaptureSource(
            CaptureContext context,
            Catalog catalog,
            TriggerDialect dialect,
            TriggerSettings settings,
            TriggerStageType stageType) {
        this.context = context;
        this.catalog = catalog;
        this.dialect = dialect;
        this.settings = settings;
        this.stageType = stageType;
        repository = new TableStateRepository(context, stageType);
        installer = new TriggerInstaller(context, catalog, dialect, stageType.id());
        snapshots = new SnapshotRunner(context, catalog, dialect, repository, settings.snapshotChunkSize());
        reconciler = new TriggerReconciler(context, catalog, dialect, settings, installer, repository, snapshots);
    }

    /** Returns the stage that converts the recorded rows; empty if this process has none to convert. */
    protected abstract Optional<TransformStage> createStage();

    /** Returns the configured tables, or throws if a setting does not match the database. */
    protected abstract List<? extends TrackedTable> resolveTables();

    /** Returns the valid configured tables that are not {@code stored}, and adds validation errors to {@code problems}. */
    protected abstract List<? extends TrackedTable> discoverTables(Set<TableName> stored, Set<String> problems);

    @Override
    public void start() {
        createStage().ifPresent(this::startStage);
    }

    @Override
    public final List<CaptureStatus> listStatuses() {
        return reconciler.computeDiffs(repository.listStates()).stream()
                .map(this::toStatus)
                .toList();
    }

    @Override
    public boolean removeCapture(String name) {
        Optional<TableState> removed = repository.updateState(name, state -> state.withPhase(Phase.REMOVING));
        removed.ifPresent(state -> reconciler.completeRemoval(state.name(), settings.installTimeout()));
        return removed.isPresent();
    }

    @Override
    public final boolean requestSnapshot(String name) {
        return reconciler.restartSnapshot(name);
    }

    @Override
    public final List<String> buildScripts() {
        Map<TableName, TableState> states = new LinkedHashMap<>();
        repository.listStates().forEach(state -> states.put(state.name(), state));
        mergeWithStored(resolveTables()).forEach(state -> states.put(state.name(), state));
        List<String> scripts = new ArrayList<>();
        if (!states.isEmpty()) {
            dialect.findMigrations()
                    .map(context::buildPendingScript)
                    .filter(sql -> !sql.isEmpty())
                    .ifPresent(scripts::add);
        }
        for (TableDiff diff : reconciler.computeDiffs(List.copyOf(states.values()))) {
            boolean obsolete = diff.plan() == null || diff.stored().isInPhase(Phase.REMOVING);
            List<String> statements =
                    obsolete ? installer.planRemoval(diff.stored().name()) : diff.statements();
            if (!statements.isEmpty()) {
                scripts.add(dialect.formatScript(statements));
            }
        }
        return scripts;
    }

    protected final Set<TableName> listStoredTables() {
        return repository.listStates().stream().map(TableState::name).collect(Collectors.toSet());
    }

    /** Returns all tables but those of this or another outbox. */
    protected final List<TableName> listUserTables() {
        List<TableName> tables = context.transactions().execute(catalog::listTables);
        return tables.stream()
                .filter(table -> !(OUTBOX_TABLES.matcher(table.name()).matches()
                        && tables.contains(new TableName(table.schema(), "outbox_lane"))))
                .toList();
    }

    protected final List<Table> describeUserTables(Predicate<TableName> filter) {
        List<TableName> names = listUserTables().stream().filter(filter).toList();
        return context.transactions().execute(() -> catalog.describeTables(names)).values().stream()
                .sorted(Comparator.comparing(table -> table.name().toString()))
                .toList();
    }

    private void startStage(TransformStage stage) {
        List<? extends TrackedTable> configured = resolveTables();
        List<TableDiff> planned = reconciler.computeDiffs(mergeWithStored(configured));
        planned.forEach(diff -> diff.findLimitation().ifPresent(limitation -> {
            throw new OutboxException(limitation);
        }));
        dialect.findMigrations().ifPresent(context::applyMigrations);
        reconciler.checkMayInstall(planned);
        context.registerStage(stageType.id(), stageType.name(), stage);
        // Atomically, or another instance would treat the remaining tables as created after the first ones.
        repository.insertIfAbsent(planned.stream().map(TableDiff::stored).toList());
        for (TrackedTable table : configured) {
            repository.updateState(table.name().toString(), stored -> applySettings(table, stored));
        }
        List<TableName> names = configured.stream().map(TrackedTable::name).toList();
        List<TableDiff> diffs = prepareDiffs(stage, state -> names.contains(state.name()));
        diffs.forEach(diff -> reconciler.reconcileTable(diff, settings.installTimeout()));
        context.schedulePeriodicTask(stageType.kind() + "-check", settings.checkInterval(), () -> checkTables(stage));
        context.schedulePeriodicTask(stageType.kind() + "-snapshot", SNAPSHOT_DELAY, snapshots::readNextChunk);
        log.info("Subscription {} records the changes of {} configured tables", stageType.name(), names.size());
    }

    /** Returns the states that the {@code configured} tables would have, without saving them. */
    private List<TableState> mergeWithStored(List<? extends TrackedTable> configured) {
        Map<TableName, TableState> stored =
                repository.listStates().stream().collect(Collectors.toMap(TableState::name, state -> state));
        return configured.stream()
                .map(table -> applySettings(
                        table, stored.getOrDefault(table.name(), new TableState(table, CaptureCheckpoint.INITIAL))))
                .toList();
    }

    private static TableState applySettings(TrackedTable configured, TableState stored) {
        return configured.applyTo(stored.isInPhase(Phase.REMOVING) ? stored.withPhase(Phase.INSTALLING) : stored);
    }

    /** Adds new tables and reconciles all. It does not retry a lock, because the next check does. */
    private synchronized boolean checkTables(TransformStage stage) {
        Set<String> problems = new HashSet<>();
        reconciler.removeAttachedPartitions(repository.listStates());
        List<TableState> discovered = discoverTables(listStoredTables(), problems).stream()
                .map(table -> new TableState(table, CaptureCheckpoint.INITIAL))
                .toList();
        for (TableDiff diff : reconciler.computeDiffs(discovered)) {
            diff.findLimitation()
                    .ifPresentOrElse(problems::add, () -> repository.insertIfAbsent(List.of(diff.stored())));
        }
        for (TableDiff diff : prepareDiffs(stage, _ -> true)) {
            try {
                reconciler.reconcileTable(diff, Duration.ZERO);
            } catch (OutboxException e) {
                problems.add(String.valueOf(e.getMessage()));
            } catch (DataAccessException e) {
                problems.add("Cannot check the triggers of table "
                        + diff.stored().name() + ". " + SqlExceptions.getFirstLine(e));
            }
        }
        problems.stream().filter(problem -> !loggedProblems.contains(problem)).forEach(log::error);
        loggedProblems = problems;
        return false;
    }

    private List<TableDiff> prepareDiffs(TransformStage stage, Predicate<TableState> filter) {
        List<TableDiff> diffs = reconciler.computeDiffs(
                repository.listStates().stream().filter(filter).toList());
        context.transactions()
                .run(() -> diffs.forEach(diff -> {
                    if (diff.plan() != null) {
                        stage.cacheTable(
                                diff.current().definition(), diff.plan().spec().table());
                    }
                }));
        reconciler.detectTruncates(diffs);
        return diffs;
    }

    private CaptureStatus toStatus(TableDiff diff) {
        CaptureCheckpoint checkpoint = diff.stored().checkpoint();
        String state = switch (checkpoint.phase()) {
            case INSTALLING -> "installing";
            case SNAPSHOT -> "snapshot, " + checkpoint.rowCount() + " rows read";
            case STREAMING -> stageType.streamingLabel();
            case REMOVING -> "removing";
        };
        List<String> excluded =
                diff.plan() == null ? List.of() : diff.plan().spec().excludedColumns();

        return new CaptureStatus(
                stageType.kind(),
                diff.stored().name().toString(),
                state,
                diff.findProblem().orElse(null),
                excluded);
    }
}
