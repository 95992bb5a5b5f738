package io.outbox.capture.internal.poll;

import static java.util.Objects.requireNonNull;

import io.outbox.OutboxException;
import io.outbox.TopicNames;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.ColumnFilter;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.catalog.WildcardMatcher;
import io.outbox.capture.internal.change.ChangeEventFactory;
import io.outbox.capture.internal.change.EventFormat;
import io.outbox.capture.internal.change.RowImageParser;
import io.outbox.capture.poll.PollMethod;
import io.outbox.capture.poll.PollSettings;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A source's settings, validated against the current definition of its table. */
final class PolledTable {

    final PollSettings settings;
    /** Omits the excluded columns, and has the configured key. */
    final Table table;

    final @Nullable Column column;
    final RowImageParser parser;
    final ChangeEventFactory events;

    /** Also updates the exclusions in {@code checkpoint}. */
    PolledTable(PollSettings settings, Catalog catalog, ColumnFilter sharedFilter, PollCheckpoint checkpoint) {
        this.settings = settings;
        Table fullTable = findTable(settings, catalog);
        column = settings.column() == null ? null : getColumn(fullTable, "column", settings.column());
        List<String> key = settings.key().isEmpty() ? fullTable.key() : settings.key();
        if (key.isEmpty() && (column == null || settings.method() != PollMethod.ID)) {
            throw createError("key", "is required, because " + fullTable.name() + " has no primary key");
        }
        key = key.isEmpty() && column != null ? List.of(column.name()) : key;
        key.forEach(name -> getColumn(fullTable, "key", name));
        Table keyedTable = new Table(fullTable.name(), fullTable.columns(), key);
        ColumnFilter filter = updateFilter(keyedTable, sharedFilter, checkpoint);
        table = new Table(
                fullTable.name(), fullTable.filterColumns(name -> !filter.excludesColumn(keyedTable, name)), key);
        if (!table.columnNames().containsAll(key)) {
            throw createError("key", "is " + key + ", but an exclusion removes part of the key");
        }
        parser = new RowImageParser(table);
        var format = new EventFormat(settings.topicPrefix(), settings.decimals(), settings.tombstones(), _ -> false);
        events = new ChangeEventFactory(table, format, catalog);
        TopicNames.validate(events.topic());
    }

    private ColumnFilter updateFilter(Table current, ColumnFilter sharedFilter, PollCheckpoint checkpoint) {
        ColumnFilter stored = checkpoint.columnFilter;
        for (String name : settings.excludeColumns()) {
            if (stored == null || !stored.excluded().contains(current.qualifyColumnName(name))) {
                getColumn(current, "exclude-columns", name);
            }
        }
        ColumnFilter filter = sharedFilter.addExclusions(current, settings.excludeColumns());
        if (stored != null) {
            filter = stored.followRenames(requireNonNull(checkpoint.table), current)
                    .mergeSettings(filter, current);
        }
        if (stored != null || !filter.equals(ColumnFilter.NONE)) {
            checkpoint.columnFilter = filter;
            checkpoint.table = current;
        }
        return filter;
    }

    /** A stored checkpoint is valid only for the same identity. This text is stored, so its format is fixed. */
    String describeIdentity() {
        return table.name() + " by " + settings.method() + (column == null ? "" : " " + column.name())
                + " with the key " + table.key();
    }

    String getSettingName(String setting) {
        return "outbox.capture.poll." + settings.name() + "." + setting;
    }

    OutboxException createError(String setting, String reason) {
        return new OutboxException(getSettingName(setting) + " " + reason + ".");
    }

    /** Both the schema and the table name can contain dots. */
    static Table findTable(PollSettings settings, Catalog catalog) {
        String name = settings.table();
        List<TableName> candidates = new ArrayList<>();
        for (int dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
            candidates.add(new TableName(name.substring(0, dot), name.substring(dot + 1)));
        }
        return catalog.describeTables(candidates).values().stream().findAny().orElseThrow(() -> {
            List<String> names =
                    catalog.listTables().stream().map(TableName::toString).toList();
            String expected = WildcardMatcher.findSuggestion(name, names).orElse("schema.table");
            return new OutboxException("outbox.capture.poll." + settings.name() + ".table is " + name
                    + ", which is no table or view. Write it unquoted: " + expected);
        });
    }

    private Column getColumn(Table fullTable, String setting, String name) {
        String reason =
                "contains " + name + ", but the columns of " + fullTable.name() + " are " + fullTable.columnNames();
        return fullTable.findColumn(name).orElseThrow(() -> createError(setting, reason));
    }
}
