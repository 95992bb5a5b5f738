package io.outbox.capture.internal.trigger;

import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.change.ChangeEventFactory;
import io.outbox.capture.internal.change.RowChange;
import io.outbox.capture.internal.change.RowImageParser;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;

/** Converts the rows that triggers have recorded to change events. */
final class ChangeEventStage extends TransformStage {

    private static final Logger log = LoggerFactory.getLogger(ChangeEventStage.class);

    private final Catalog catalog;
    private final TableStateRepository repository;
    private final Map<String, TableConverter> converters = new ConcurrentHashMap<>();

    ChangeEventStage(CaptureContext context, Catalog catalog, TableStateRepository repository) {
        super(context);
        this.catalog = catalog;
        this.repository = repository;
    }

    @Override
    protected void cacheTable(TrackedTable definition, Table table) {
        CapturedTable captured = ((CapturedTable) definition).withTable(table);
        TableConverter cached = converters.get(table.name().toString());
        if (cached == null || !cached.captured.equals(captured)) {
            converters.put(table.name().toString(), new TableConverter(captured, catalog));
        }
    }

    @Override
    protected Outcome convertRecord(OutboxRecord record, Batch batch) {
        try {
            String name = TriggerRecordCodec.readTableName(record);
            TableConverter converter = converters.get(name);
            if (converter == null) {
                return batch.tryReload(name)
                        ? reloadAndConvert(name, record, batch)
                        : new Outcome.Blocked("Table " + name + " has a trigger, but is not in outbox.capture.tables.");
            }
            if (TriggerRecordCodec.isFence(record)) {
                String topic = converter.captured.topic();
                return batch.hasEventsFor(topic) || repository.hasUndeliveredEvents(topic)
                        ? new Outcome.Blocked("A TRUNCATE waits for the delivery of earlier events of " + topic + ".")
                        : Outcome.DELIVERED;
            }
            RowChange change = TriggerRecordCodec.readChange(record, converter.parser);
            if (!converter.matchesDefinition(change) && batch.tryReload(name)) {
                return reloadAndConvert(name, record, batch);
            }
            if (Stream.of(change.before(), change.after())
                    .anyMatch(row -> row != null && row.containsValue(TriggerRecordCodec.UNAVAILABLE))) {
                log.warn(
                        "A value in table {} was too large to record, and is sent as {}. Raise max_allowed_packet.",
                        name,
                        TriggerRecordCodec.UNAVAILABLE);
            }
            return batch.addEvents(converter.createEvents(change));
        } catch (DataAccessException e) {
            throw e;
        } catch (RuntimeException e) {
            // The exception's message could contain column values.
            return new Outcome.Refused("Cannot parse a change of table " + record.topic() + ": "
                    + e.getClass().getName());
        }
    }

    private Outcome reloadAndConvert(String name, OutboxRecord record, Batch batch) {
        repository.findState(name).ifPresent(state -> {
            CapturedTable captured = (CapturedTable) state.definition();
            cacheTable(captured, catalog.describeTable(state.name()).orElse(captured.table()));
        });
        return convertRecord(record, batch);
    }

    private static final class TableConverter {

        private final CapturedTable captured;
        private final Set<String> columnNames;
        private final List<String> excludedColumns;
        private final RowImageParser parser;
        private final ChangeEventFactory currentKeyFactory;
        private final ChangeEventFactory formerKeyFactory;

        TableConverter(CapturedTable captured, Catalog catalog) {
            this.captured = captured;
            Table table = new Table(
                    captured.name(), captured.listAllColumns(), captured.table().key());
            Table formerTable =
                    new Table(table.name(), table.columns(), captured.former().key());
            columnNames = Set.copyOf(captured.table().columnNames());
            excludedColumns = captured.filter().listExcludedColumns(captured.table());
            parser = new RowImageParser(table);
            currentKeyFactory = new ChangeEventFactory(table, captured.toEventFormat(), catalog);
            formerKeyFactory = new ChangeEventFactory(formerTable, captured.toEventFormat(), catalog);
        }

        boolean matchesDefinition(RowChange change) {
            // A value in an excluded column means that another process may have removed the exclusion.
            Map<String, @Nullable Object> row = change.after() == null ? Map.of() : change.after();
            return columnNames.containsAll(change.columnNames())
                    && hasCurrentKey(change)
                    && excludedColumns.stream().allMatch(column -> row.get(column) == null);
        }

        List<SerializedEvent> createEvents(RowChange change) {
            return (hasCurrentKey(change) ? currentKeyFactory : formerKeyFactory).createEvents(change);
        }

        private boolean hasCurrentKey(RowChange change) {
            return change.operation() == Operation.TRUNCATE
                    || change.columnNames().containsAll(captured.table().key());
        }
    }
}
