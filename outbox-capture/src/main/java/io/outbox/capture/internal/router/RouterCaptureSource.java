package io.outbox.capture.internal.router;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.outbox.OutboxException;
import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.ColumnFilter;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.source.CaptureStateStore;
import io.outbox.capture.internal.trigger.TableState;
import io.outbox.capture.internal.trigger.TrackedTable;
import io.outbox.capture.internal.trigger.TransformStage;
import io.outbox.capture.internal.trigger.TriggerCaptureSource;
import io.outbox.capture.internal.trigger.TriggerDialect;
import io.outbox.capture.internal.trigger.TriggerSpec;
import io.outbox.capture.internal.trigger.TriggerStageType;
import io.outbox.capture.router.RouterSettings;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.spi.CaptureContext;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.DigestUtils;

/** Selects the outbox tables that a Debezium connector's file includes, whose inserts are routed. */
public final class RouterCaptureSource extends TriggerCaptureSource {

    private static final TriggerStageType STAGE =
            new TriggerStageType("router", -2, "router", "routing", RoutedTable.class);

    private final @Nullable DebeziumConnectorConfig connector;

    /**
     * A row for each table selection whose tables have all been stored. A further table that such a selection includes was
     * created later, so no connector has sent its rows.
     */
    private final CaptureStateStore appliedSelections;

    /** Reads the files in {@code routerSettings}, if any. */
    public RouterCaptureSource(
            CaptureContext context,
            Catalog catalog,
            TriggerDialect dialect,
            TriggerSettings triggerSettings,
            @Nullable RouterSettings routerSettings) {
        super(context, catalog, dialect, triggerSettings, STAGE);
        appliedSelections = new CaptureStateStore(context, "router-selection");
        connector = routerSettings == null
                ? null
                : DebeziumConnectorConfig.read(routerSettings.connector(), routerSettings.worker());
    }

    /**
     * Its component names are stored as JSON.
     *
     * @param createdLater whether the table was created after the router had started; {@code null} in schema version 1
     */
    record RoutedTable(
            TableName name,
            boolean updates,
            @Nullable String orderColumn,
            @Nullable Boolean createdLater) implements TrackedTable {

        static RoutedTable of(DebeziumConnectorConfig connector, Table table, boolean createdLater) {
            // If either of two columns can supply the key, only ordering the whole table preserves each key's order.
            String orderColumn = connector.routing.fallbackKey == null ? connector.routing.key : null;
            return new RoutedTable(table.name(), connector.capturesUpdates, orderColumn, createdLater);
        }

        @Override
        public boolean needsInitialSnapshot() {
            return Boolean.TRUE.equals(createdLater);
        }

        @Override
        public TableState applyTo(TableState stored) {
            boolean storedCreatedLater = stored.definition().needsInitialSnapshot();
            return new TableState(new RoutedTable(name, updates, orderColumn, storedCreatedLater), stored.checkpoint());
        }

        @Override
        public TriggerSpec toSpec(Table table) {
            Set<Operation> operations = updates ? Set.of(Operation.INSERT, Operation.UPDATE) : Set.of(Operation.INSERT);
            String column = table.columnNames().contains(orderColumn) ? orderColumn : null;
            return new TriggerSpec(STAGE.id(), table, operations, ColumnFilter.NONE, false, column);
        }

        @Override
        public boolean mayInstall(TriggerSettings settings) {
            return settings.install();
        }
    }

    @Override
    public void start() {
        super.start();
        if (connector != null) {
            markSelectionApplied(connector);
        }
    }

    /** A removed table that is added again has existed before, and its rows must not be repeated. */
    @Override
    public boolean removeCapture(String name) {
        if (listStoredTables().stream().anyMatch(table -> table.toString().equals(name))) {
            appliedSelections
                    .listEntries()
                    .forEach(entry -> context.transactions().run(() -> appliedSelections.deleteEntry(entry.name())));
        }
        return super.removeCapture(name);
    }

    @Override
    protected Optional<TransformStage> createStage() {
        return Optional.ofNullable(connector).map(config -> new RouterStage(context, catalog, config));
    }

    @Override
    protected List<RoutedTable> resolveTables() {
        if (connector == null) {
            return List.of();
        }
        List<Table> tables = describeUserTables(connector::includesTable);
        if (tables.isEmpty()) {
            throw connector.file.createError(
                    "table.include.list",
                    "matches no table in the outbox's database. The router ignores the file's connection settings, and names a partitioned table by its root");
        }
        tables.forEach(table -> OutboxColumnMapping.validateColumns(connector, table));
        boolean createdLater = isSelectionApplied(connector);
        return tables.stream()
                .map(table -> RoutedTable.of(connector, table, createdLater))
                .toList();
    }

    /** A table with invalid columns still gets its triggers, so that its rows are held and not lost. */
    @Override
    protected List<RoutedTable> discoverTables(Set<TableName> stored, Set<String> problems) {
        DebeziumConnectorConfig config = requireNonNull(connector);
        List<Table> tables = describeUserTables(config::includesTable);
        for (Table table : tables) {
            try {
                OutboxColumnMapping.validateColumns(config, table);
            } catch (OutboxException e) {
                problems.add(String.valueOf(e.getMessage()));
            }
        }
        boolean createdLater = isSelectionApplied(config);
        List<RoutedTable> discovered = tables.stream()
                .filter(table -> !stored.contains(table.name()))
                .map(table -> RoutedTable.of(config, table, createdLater))
                .toList();
        if (!createdLater && discovered.isEmpty()) {
            markSelectionApplied(config);
        }
        return discovered;
    }

    private boolean isSelectionApplied(DebeziumConnectorConfig config) {
        return context.transactions()
                .execute(() -> appliedSelections.findEntry(digestSelection(config)))
                .isPresent();
    }

    private void markSelectionApplied(DebeziumConnectorConfig config) {
        appliedSelections.insertIfAbsent(List.of(new CaptureStateStore.Entry(digestSelection(config), null, null)));
    }

    private static String digestSelection(DebeziumConnectorConfig config) {
        return DigestUtils.md5DigestAsHex(config.tableSelection.getBytes(UTF_8));
    }
}
