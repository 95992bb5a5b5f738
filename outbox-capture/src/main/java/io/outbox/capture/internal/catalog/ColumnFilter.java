package io.outbox.capture.internal.catalog;

import java.util.List;
import java.util.stream.Stream;

/**
 * Decides which columns of a table are excluded. It is stored with the table's capture state, where exclusions only
 * accumulate: neither a rename nor an instance with older settings ends one. Its component names are stored as JSON.
 *
 * @param excluded patterns of {@code schema.table.column}
 * @param included if not empty, a column is also excluded unless it matches one of these patterns or is in the key
 */
public record ColumnFilter(List<String> excluded, List<String> included) {

    public static final ColumnFilter NONE = new ColumnFilter(List.of(), List.of());

    public boolean excludesColumn(Table table, String column) {
        String name = table.qualifyColumnName(column);
        return WildcardMatcher.matchesAny(excluded, name)
                || !(included.isEmpty() || table.key().contains(column) || WildcardMatcher.matchesAny(included, name));
    }

    public List<String> listExcludedColumns(Table table) {
        return table.columnNames().stream()
                .filter(column -> excludesColumn(table, column))
                .toList();
    }

    public ColumnFilter addExclusions(Table table, List<String> columns) {
        return addPatterns(columns.stream().map(table::qualifyColumnName).toList());
    }

    /** Adds the {@code configured} exclusions, and adopts its allow list if it has one. */
    public ColumnFilter mergeSettings(ColumnFilter configured, Table table) {
        ColumnFilter merged = new ColumnFilter(excluded, configured.included.isEmpty() ? included : configured.included)
                .addPatterns(configured.excluded);
        // A column that leaves the allow list is excluded by name, because an older instance restores the older list.
        List<String> delisted = merged.listExcludedColumns(table).stream()
                .filter(column -> !excludesColumn(table, column))
                .filter(column -> !WildcardMatcher.matchesAny(merged.excluded, table.qualifyColumnName(column)))
                .toList();
        return merged.addExclusions(table, delisted);
    }

    /** Excludes each column of {@code after} that is, or may be, an excluded column of {@code before}. */
    public ColumnFilter followRenames(Table before, Table after) {
        List<Column> excludedColumns = before.filterColumns(column -> excludesColumn(before, column));
        List<String> renamed = after.columns().stream()
                .filter(column -> !excludesColumn(after, column.name()))
                .filter(column -> excludedColumns.stream().anyMatch(old -> mayBeSameColumn(before, old, after, column)))
                .map(Column::name)
                .toList();
        return addExclusions(after, renamed);
    }

    /** Removes the patterns that match {@code qualifiedName}, and excludes their other matches by name. */
    public ColumnFilter removeExclusion(Table table, String qualifiedName) {
        List<String> remaining = excluded.stream()
                .filter(pattern -> !WildcardMatcher.matches(pattern, qualifiedName))
                .toList();
        List<String> others = table.columnNames().stream()
                .map(table::qualifyColumnName)
                .filter(name -> !name.equals(qualifiedName) && WildcardMatcher.matchesAny(excluded, name))
                .toList();
        return remaining.equals(excluded) ? this : new ColumnFilter(remaining, included).addPatterns(others);
    }

    private ColumnFilter addPatterns(List<String> patterns) {
        return new ColumnFilter(
                Stream.concat(excluded.stream(), patterns.stream()).distinct().toList(), included);
    }

    /** Without column ids, as on MySQL or in a replaced table, it compares positions and types, and errs toward true. */
    private static boolean mayBeSameColumn(Table before, Column old, Table after, Column candidate) {
        if (old.id() != null
                && candidate.id() != null
                && old.id().tableId() == candidate.id().tableId()) {
            return old.id().equals(candidate.id());
        }
        boolean sameType = candidate.declaration().equals(old.declaration());
        boolean nameRemains = after.findColumn(old.name()).isPresent();
        List<String> common = before.columnNames().stream()
                .filter(name ->
                        !name.equals(old.name()) && after.findColumn(name).isPresent())
                .toList();
        long oldIndex = countPreceding(before, old.name(), common);
        boolean nameMoved = !nameRemains || countPreceding(after, old.name(), common) != oldIndex;
        boolean atOldIndex = countPreceding(after, candidate.name(), common) == oldIndex;
        Column namesake = before.findColumn(candidate.name()).orElse(null);
        if (namesake != null) {
            // The excluded column may have taken the name of a dropped one.
            boolean changed = !namesake.declaration().equals(candidate.declaration())
                    || countPreceding(before, candidate.name(), common)
                            != countPreceding(after, candidate.name(), common);
            return nameMoved && sameType && changed;
        }
        boolean precedesName = after.columnNames().indexOf(candidate.name())
                < after.columnNames().indexOf(old.name());
        return nameMoved || (atOldIndex && (sameType || precedesName));
    }

    private static long countPreceding(Table table, String column, List<String> counted) {
        return table.columnNames().stream()
                .takeWhile(name -> !name.equals(column))
                .filter(counted::contains)
                .count();
    }
}
