package io.outbox.capture.internal.poll;

import io.outbox.OutboxException;
import io.outbox.capture.internal.catalog.ColumnFilter;
import io.outbox.capture.internal.source.CaptureSource;
import io.outbox.capture.internal.source.CaptureStateStore;
import io.outbox.capture.poll.PollSettings;
import io.outbox.capture.source.CaptureStatus;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.TransactionRunner;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Capture by polling. A source is polled by the instances that have it in their settings, one at a time. */
public final class PollingCaptureSource implements CaptureSource {

    static final String KIND = "poll";

    private final CaptureContext context;
    private final SourceDatabase outboxDatabase;
    private final Map<PollSettings, TablePoller> pollers = new LinkedHashMap<>();
    private final CaptureStateStore stateStore;

    /** @param databaseDetector connects to a source's own database to determine its type */
    public PollingCaptureSource(
            CaptureContext context,
            SourceDatabase outboxDatabase,
            Function<TransactionRunner, SourceDatabase> databaseDetector,
            List<PollSettings> sources,
            ColumnFilter sharedFilter) {
        this.context = context;
        this.outboxDatabase = outboxDatabase;
        sources.forEach(source ->
                pollers.put(source, new TablePoller(context, outboxDatabase, databaseDetector, source, sharedFilter)));
        stateStore = new CaptureStateStore(context, KIND);
        if (sources.stream().map(PollSettings::name).distinct().count() < sources.size()) {
            throw new OutboxException("The names of polled sources must be unique: " + sources);
        }
    }

    @Override
    public void start() {
        pollers.forEach((source, poller) -> {
            poller.startPolling();
            context.schedulePeriodicTask("poll-" + source.name(), source.interval(), poller::pollOnce);
        });
    }

    /** Returns the names that a column pattern may match, as {@code schema.table.column}. */
    public List<String> listColumnNames() {
        return pollers.values().stream()
                .flatMap(poller -> poller.listColumnNames().stream())
                .toList();
    }

    @Override
    public boolean removeExclusion(String column) {
        boolean removed = false;
        for (CaptureStateStore.Entry entry : stateStore.listEntries()) {
            removed |= context.transactions()
                    .execute(() -> stateStore
                            .lockEntry(entry.name())
                            .map(locked -> removeExclusion(locked, column))
                            .orElse(false));
        }
        return removed;
    }

    private boolean removeExclusion(CaptureStateStore.Entry entry, String column) {
        PollCheckpoint checkpoint = PollCheckpoint.fromJson(entry.progress());
        ColumnFilter before = checkpoint.columnFilter;
        if (before == null || checkpoint.table == null || !column.startsWith(checkpoint.table.qualifyColumnName(""))) {
            return false;
        }
        checkpoint.columnFilter = before.removeExclusion(checkpoint.table, column);
        stateStore.saveEntry(new CaptureStateStore.Entry(entry.name(), entry.settings(), checkpoint.toJson()));
        return !before.equals(checkpoint.columnFilter);
    }

    @Override
    public List<CaptureStatus> listStatuses() {
        return stateStore.listEntries().stream()
                .map(PollingCaptureSource::toStatus)
                .toList();
    }

    private static CaptureStatus toStatus(CaptureStateStore.Entry entry) {
        PollCheckpoint checkpoint = PollCheckpoint.fromJson(entry.progress());
        String phase =
                checkpoint.initialScanComplete ? "polling " : "snapshot, " + checkpoint.rowCount + " rows read, of ";
        String state = entry.settings() == null ? "starting" : phase + entry.settings();
        List<String> excluded = checkpoint.columnFilter == null || checkpoint.table == null
                ? List.of()
                : checkpoint.columnFilter.listExcludedColumns(checkpoint.table);
        return new CaptureStatus(KIND, entry.name(), state, checkpoint.problem, excluded);
    }

    @Override
    public boolean removeCapture(String name) {
        return context.transactions().execute(() -> {
            if (stateStore.lockEntry(name).isEmpty()) {
                return false;
            }
            context.extendNetworkTimeout();
            new RowHashStore(context, outboxDatabase.dialect(), name).deleteAll();
            return stateStore.deleteEntry(name);
        });
    }
}
