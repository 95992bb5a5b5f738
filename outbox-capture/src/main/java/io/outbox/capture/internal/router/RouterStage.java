package io.outbox.capture.internal.router;

import static java.util.Objects.requireNonNull;

import io.outbox.OutboxException;
import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.change.RowChange;
import io.outbox.capture.internal.change.RowImageParser;
import io.outbox.capture.internal.trigger.TrackedTable;
import io.outbox.capture.internal.trigger.TransformStage;
import io.outbox.capture.internal.trigger.TriggerRecordCodec;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.connect.errors.DataException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Routes the rows of an application's own outbox tables. */
final class RouterStage extends TransformStage {

    private static final Logger log = LoggerFactory.getLogger(RouterStage.class);

    private final Catalog catalog;
    private final DebeziumConnectorConfig connector;
    private final Map<String, TableMetadata> tables = new ConcurrentHashMap<>();

    RouterStage(CaptureContext context, Catalog catalog, DebeziumConnectorConfig connector) {
        super(context);
        this.catalog = catalog;
        this.connector = connector;
    }

    @Override
    protected void cacheTable(TrackedTable definition, Table table) {

        tables.put(table.name().toString(), new TableMetadata(table));
    }

    @Override
    protected Outcome convertRecord(OutboxRecord record, Batch batch) {
        String name = TriggerRecordCodec.readTableName(record);
        TableMetadata cached = tables.get(name);
        RowChange change = cached == null ? null : TriggerRecordCodec.readChange(record, cached.parser);
        if ((cached == null || change == null || !cached.columns.equals(change.columnNames()))
                && batch.tryReload(name)) {
            catalog.listTables().stream()
                    .filter(table -> table.toString().equals(name) && connector.includesTable(table))
                    .forEach(table -> catalog.describeTable(table)
                            .ifPresent(current -> tables.put(name, new TableMetadata(current))));
            return convertRecord(record, batch);
        }
        if (cached == null || change == null) {
            return new Outcome.Blocked(name + " no longer exists, or " + connector.file + " does not include it.");
        }
        if (change.operation() == Operation.UPDATE) {
            return handleUpdate(name);
        }
        try {
            SerializedEvent event =
                    cached.getConverter(change.columnNames()).convertRow(requireNonNull(change.after()), record.id());
            return batch.addEvents(List.of(event));
        } catch (DataException | IllegalArgumentException e) {
            return new Outcome.Refused("Cannot route a row of " + name + ": " + e.getMessage());
        } catch (OutboxException e) {
            return new Outcome.Blocked(String.valueOf(e.getMessage()));
        }
    }

    private Outcome handleUpdate(String table) {
        String problem = "A row of " + table + " was updated, but only inserts are routed.";
        if (connector.routing.onUpdate.equals("fatal")) {
            return new Outcome.Refused(
                    problem + " table.op.invalid.behavior is fatal, so its key is held until this event is discarded.");
        }
        log.atLevel(connector.routing.onUpdate.equals("error") ? Level.ERROR : Level.WARN)
                .log("{}", problem);
        return Outcome.DELIVERED;
    }

    private final class TableMetadata {
        private final Table table;
        private final RowImageParser parser;
        private final Set<String> columns;
        private final Map<Set<String>, OutboxRowConverter> converters = new ConcurrentHashMap<>();

        TableMetadata(Table table) {
            this.table = table;
            parser = new RowImageParser(table);
            columns = Set.copyOf(table.columnNames());
        }

        /** A row recorded before an ALTER TABLE has other columns, and a missing one must not be treated as null. */
        OutboxRowConverter getConverter(Set<String> recordedColumns) {
            return converters.computeIfAbsent(Set.copyOf(recordedColumns), names -> {
                Table recorded = new Table(table.name(), table.filterColumns(names::contains), List.of());
                return new OutboxRowConverter(connector, recorded);
            });
        }
    }
}
