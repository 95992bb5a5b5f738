package io.outbox.capture.internal.catalog;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A table or view.
 *
 * @param key the names of the primary key's columns, in the order of its index; empty if there is none
 */
public record Table(TableName name, List<Column> columns, List<String> key) {
    public Optional<Column> findColumn(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equals(columnName))
                .findFirst();
    }

    public List<String> columnNames() {
        return columns.stream().map(Column::name).toList();
    }

    public String qualifyColumnName(String column) {
        return name + "." + column;
    }

    public List<Column> filterColumns(Predicate<String> nameFilter) {
        return columns.stream().filter(column -> nameFilter.test(column.name())).toList();
    }

    public List<Column> keyColumns() {
        return key.stream()
                .map(columnName -> findColumn(columnName).orElseThrow())
                .toList();
    }
}
