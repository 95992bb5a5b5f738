package io.outbox.capture.internal.trigger;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.outbox.capture.change.DecimalHandlingMode;
import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.ColumnFilter;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.change.EventFormat;
import io.outbox.capture.internal.trigger.CaptureCheckpoint.Phase;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.capture.trigger.TruncateHandlingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A table whose changes become change events. Its component names are stored as JSON.
 *
 * @param table the last known definition
 * @param former the dropped columns and the previous primary key, which queued changes may still contain
 * @param excludeColumns with {@code includeColumns}, the components of its {@link ColumnFilter}
 */
record CapturedTable(
        Table table,
        Table former,
        List<String> excludeColumns,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> includeColumns,
        Options options)
        implements TrackedTable {

    static final TriggerStageType STAGE =
            new TriggerStageType("trigger", -1, "triggers", "streaming", CapturedTable.class);

    record Options(
            List<Operation> operations,
            TruncateHandlingMode truncates,
            String topicPrefix,
            DecimalHandlingMode decimals,
            boolean tombstones,
            boolean snapshot,
            boolean install) {}

    static CapturedTable of(Table table, TriggerSettings settings) {
        Options options = new Options(
                settings.operations().stream().sorted().toList(),
                settings.truncates(),
                settings.topicPrefix(),
                settings.decimals(),
                settings.tombstones(),
                settings.snapshot(),
                settings.install());
        Table former = new Table(table.name(), List.of(), table.key());
        return new CapturedTable(table, former, settings.excludeColumns(), settings.includeColumns(), options);
    }

    @Override
    public TableName name() {
        return table.name();
    }

    String topic() {
        return options.topicPrefix() + "." + name().toTopicName();
    }

    ColumnFilter filter() {
        return new ColumnFilter(excludeColumns, includeColumns);
    }

    CapturedTable withFilter(ColumnFilter filter) {
        return new CapturedTable(table, former, filter.excluded(), filter.included(), options);
    }

    boolean isExcluded(String column) {
        return filter().excludesColumn(table, column);
    }

    @Override
    public TriggerSpec toSpec(Table current) {

        boolean truncateAsDeletes = options.truncates() == TruncateHandlingMode.DELETES;
        return new TriggerSpec(
                STAGE.id(), current, Set.copyOf(options.operations()), filter(), truncateAsDeletes, null);
    }

    EventFormat toEventFormat() {
        return new EventFormat(options.topicPrefix(), options.decimals(), options.tombstones(), this::isExcluded);
    }

    @Override
    public boolean mayInstall(TriggerSettings settings) {
        return options.install();
    }

    @Override
    public boolean allowsSnapshot() {
        return options.snapshot();
    }

    @Override
    public TableState applyTable(Table current, CaptureCheckpoint checkpoint) {
        List<String> added = new ArrayList<>(checkpoint.addedColumns());
        current.columnNames().stream()
                .filter(name -> table.findColumn(name).isEmpty())
                .forEach(added::add);
        TableState state = new TableState(withTable(current), checkpoint.withAddedColumns(added));
        // A snapshot cursor is invalid under another primary key.
        return describeKey(current).equals(describeKey(table)) ? state : state.withPhase(checkpoint.phase());
    }

    @Override
    public TableState applyTo(TableState stored) {
        TableState altered = stored.applyTable(table);
        CapturedTable previous = (CapturedTable) altered.definition();
        ColumnFilter merged = previous.filter().mergeSettings(filter(), table);
        CapturedTable updated =
                new CapturedTable(table, previous.former, merged.excluded(), merged.included(), options);
        TableState state = new TableState(updated, altered.checkpoint());
        // A new topic, or a column that was added to the allow list, needs a new snapshot.
        boolean widened =
                previous.filter().listExcludedColumns(table).stream().anyMatch(column -> !updated.isExcluded(column));
        return previous.topic().equals(topic()) && !widened ? state : state.withPhase(Phase.INSTALLING);
    }

    CapturedTable withTable(Table current) {
        ColumnFilter filter = filter().followRenames(table, current);
        List<Column> dropped = listAllColumns().stream()
                .filter(column -> current.findColumn(column.name()).isEmpty())
                .toList();
        List<String> formerKey = current.key().equals(table.key()) ? former.key() : table.key();
        return new CapturedTable(
                current, new Table(name(), dropped, formerKey), filter.excluded(), filter.included(), options);
    }

    /** Returns the current and the dropped columns. */
    List<Column> listAllColumns() {
        return Stream.concat(table.columns().stream(), former.columns().stream())
                .toList();
    }

    private static List<String> describeKey(Table table) {
        return table.keyColumns().stream()
                .map(column -> column.name() + " " + column.declaration())
                .toList();
    }
}
