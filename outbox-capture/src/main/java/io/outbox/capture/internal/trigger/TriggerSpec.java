package io.outbox.capture.internal.trigger;

import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.ColumnFilter;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a table's triggers record.
 *
 * @param stageId the subscription that receives the recorded rows
 * @param filter excludes the columns whose values are never stored
 * @param truncateAsDeletes whether TRUNCATE is recorded as a delete of each row, where the database allows it
 * @param orderColumn recorded rows are ordered per value of this column; if {@code null}, per table
 */
public record TriggerSpec(
        int stageId,
        Table table,
        Set<Operation> operations,
        ColumnFilter filter,
        boolean truncateAsDeletes,
        @Nullable String orderColumn) {

    public TableName tableName() {
        return table.name();
    }

    public List<String> excludedColumns() {
        return filter.listExcludedColumns(table);
    }

    public List<Column> columns() {
        return table.filterColumns(name -> !filter.excludesColumn(table, name));
    }
}
