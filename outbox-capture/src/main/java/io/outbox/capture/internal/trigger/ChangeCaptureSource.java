package io.outbox.capture.internal.trigger;

import io.outbox.OutboxException;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.ColumnFilter;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.catalog.WildcardMatcher;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.spi.CaptureContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Selects the tables of {@code outbox.capture.tables}, whose changes become change events. */
public final class ChangeCaptureSource extends TriggerCaptureSource {

    private static final Logger log = LoggerFactory.getLogger(ChangeCaptureSource.class);
    private static final int MAX_TOPIC_LENGTH = 249;

    private final Supplier<List<String>> polledColumnNames;

    /** The column patterns in {@code settings} may also match {@code polledColumnNames}. */
    public ChangeCaptureSource(
            CaptureContext context,
            Catalog catalog,
            TriggerDialect dialect,
            TriggerSettings settings,
            Supplier<List<String>> polledColumnNames) {
        super(context, catalog, dialect, settings, CapturedTable.STAGE);
        this.polledColumnNames = polledColumnNames;
    }

    @Override
    protected Optional<TransformStage> createStage() {
        if (settings.tables().isEmpty() && repository.listStates().isEmpty()) {
            checkColumnPatterns(List.of());
            return Optional.empty();
        }
        return Optional.of(new ChangeEventStage(context, catalog, repository));
    }

    /** The phase INSTALLING makes the next check update the triggers before it starts a snapshot. */
    @Override
    public boolean removeExclusion(String column) {
        AtomicBoolean removed = new AtomicBoolean();
        for (TableName table : listStoredTables()) {
            if (column.startsWith(table + ".")) {
                repository.updateState(table.toString(), state -> {
                    CapturedTable stored = (CapturedTable) state.definition();
                    CapturedTable captured =
                            stored.withTable(catalog.describeTable(table).orElse(stored.table()));
                    ColumnFilter filter = captured.filter().removeExclusion(captured.table(), column);
                    if (filter.equals(captured.filter())) {
                        return state;
                    }
                    removed.set(true);
                    TableState updated = new TableState(captured.withFilter(filter), state.checkpoint());
                    return state.isActive() ? updated.withPhase(CaptureCheckpoint.Phase.INSTALLING) : updated;
                });
            }
        }
        return removed.get();
    }

    /** A misspelled name would lose changes or send a secret, so it fails start-up. */
    @Override
    protected List<CapturedTable> resolveTables() {
        if (settings.tables().isEmpty()) {
            checkColumnPatterns(List.of());
            return List.of();
        }
        List<String> tableNames =
                listUserTables().stream().map(TableName::toString).toList();
        String tableDescription =
                "table that can have triggers. For a view or a foreign table, use outbox.capture.poll";
        settings.tables()
                .forEach(pattern ->
                        checkPattern("tables", pattern, tableNames, tableDescription, !pattern.contains("*")));
        settings.excludeTables()
                .forEach(pattern -> checkPattern("exclude-tables", pattern, tableNames, "table", false));
        List<CapturedTable> tables = selectTables(Set.of());
        checkColumnPatterns(tables);
        Map<String, TableName> tablesByTopic = new HashMap<>();
        tables.forEach(table -> findValidationError(table, tablesByTopic).ifPresent(error -> {
            throw new OutboxException(error);
        }));
        return inheritExclusions(tables, problem -> log.error("{}", problem));
    }

    @Override
    protected List<CapturedTable> discoverTables(Set<TableName> stored, Set<String> problems) {
        Map<String, TableName> tablesByTopic = new HashMap<>();
        listStoredDefinitions().forEach(table -> tablesByTopic.put(table.topic(), table.name()));
        List<CapturedTable> valid = new ArrayList<>();
        for (CapturedTable table : settings.tables().isEmpty() ? List.<CapturedTable>of() : selectTables(stored)) {
            findValidationError(table, tablesByTopic).ifPresentOrElse(problems::add, () -> valid.add(table));
        }
        return inheritExclusions(valid, problems::add);
    }

    /**
     * A new table may be a copy or a detached partition of a captured one, so it inherits the excluded column names.
     * If such a column is in its primary key, the table is captured only if the settings name it without a wildcard.
     */
    private List<CapturedTable> inheritExclusions(List<CapturedTable> tables, Consumer<String> problems) {
        Set<TableName> storedTables = new HashSet<>();
        Set<String> excludedNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (CapturedTable stored : listStoredDefinitions()) {
            storedTables.add(stored.name());
            CapturedTable current = tables.stream()
                    .filter(table -> table.name().equals(stored.name()))
                    .map(table -> (CapturedTable) table.applyTo(new TableState(stored, CaptureCheckpoint.INITIAL))
                            .definition())
                    .findAny()
                    .orElse(stored);
            current.listAllColumns().stream()
                    .map(Column::name)
                    .filter(name -> WildcardMatcher.matchesAny(
                            current.excludeColumns(), current.table().qualifyColumnName(name)))
                    .forEach(excludedNames::add);
        }
        List<CapturedTable> result = new ArrayList<>();
        for (CapturedTable table : tables) {
            List<String> inherited = new ArrayList<>(table.table().columnNames());
            inherited.removeIf(name -> storedTables.contains(table.name()) || !excludedNames.contains(name));
            if (inherited.removeAll(table.table().key())
                    && !settings.tables().contains(table.name().toString())) {
                problems.accept(
                        "Table " + table.name() + " is not captured, because a column of its primary key "
                                + table.table().key()
                                + " has the name of an excluded column. Add the table by name to outbox.capture.tables or outbox.capture.exclude-tables.");
            } else {
                result.add(table.withFilter(table.filter().addExclusions(table.table(), inherited)));
            }
        }
        return result;
    }

    private List<CapturedTable> listStoredDefinitions() {
        return repository.listStates().stream()
                .map(state -> (CapturedTable) state.definition())
                .toList();
    }

    /** The former names of stored tables' columns count as matches, so that a rename does not fail the next start-up. */
    private void checkColumnPatterns(List<CapturedTable> configured) {
        if (settings.excludeColumns().isEmpty() && settings.includeColumns().isEmpty()) {
            return;
        }
        List<String> names = new ArrayList<>(polledColumnNames.get());
        Stream.concat(configured.stream(), listStoredDefinitions().stream())
                .forEach(table -> table.listAllColumns()
                        .forEach(column -> names.add(table.table().qualifyColumnName(column.name()))));
        String description = "schema.table.column of a captured or polled table. The only wildcard is *";
        settings.excludeColumns()
                .forEach(pattern -> checkPattern("exclude-columns", pattern, names, description, true));
        settings.includeColumns()
                .forEach(pattern -> checkPattern("include-columns", pattern, names, description, true));
    }

    private List<CapturedTable> selectTables(Set<TableName> skipped) {
        Predicate<TableName> filter = table -> !skipped.contains(table)
                && WildcardMatcher.matchesAny(settings.tables(), table.toString())
                && !WildcardMatcher.matchesAny(settings.excludeTables(), table.toString());
        return describeUserTables(filter).stream()
                .map(table -> CapturedTable.of(table, settings))
                .toList();
    }

    /** Also adds the table to {@code tablesByTopic}. */
    private static Optional<String> findValidationError(CapturedTable table, Map<String, TableName> tablesByTopic) {
        if (table.table().key().stream().anyMatch(table::isExcluded)) {
            return Optional.of("outbox.capture.exclude-columns excludes part of the primary key "
                    + table.table().key() + " of table " + table.name() + ", which is the key of its events.");
        }
        if (table.topic().length() > MAX_TOPIC_LENGTH) {
            return Optional.of("Topic " + table.topic() + " is longer than " + MAX_TOPIC_LENGTH
                    + " characters. Shorten outbox.capture.topic-prefix.");
        }
        return Optional.ofNullable(tablesByTopic.putIfAbsent(table.topic(), table.name()))
                .filter(other -> !other.equals(table.name()))
                .map(other -> "Tables " + other + " and " + table.name() + " would share the topic " + table.topic()
                        + ". Add one of them to outbox.capture.exclude-tables.");
    }

    private static void checkPattern(
            String setting, String pattern, List<String> names, String description, boolean required) {
        if (names.stream().anyMatch(name -> WildcardMatcher.matches(pattern, name))) {
            return;
        }
        String problem =
                "outbox.capture." + setting + " contains " + pattern + ", which matches no " + description + ".";
        Optional<String> suggestion = WildcardMatcher.findSuggestion(pattern, names);
        if (suggestion.isPresent()) {
            throw new OutboxException(problem + " Spell it as in the catalog, without quotes: " + suggestion.get());
        }
        if (required) {
            throw new OutboxException(problem);
        }
        log.warn("{}", problem);
    }
}
