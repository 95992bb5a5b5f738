package io.outbox.capture;

import static java.util.stream.Collectors.joining;

import io.outbox.capture.internal.catalog.ColumnFilter;
import io.outbox.capture.internal.poll.PollingCaptureSource;
import io.outbox.capture.internal.poll.SourceDatabase;
import io.outbox.capture.internal.router.RouterCaptureSource;
import io.outbox.capture.internal.source.CaptureSource;
import io.outbox.capture.internal.trigger.ChangeCaptureSource;
import io.outbox.capture.internal.trigger.TriggerDialect;
import io.outbox.capture.poll.PollSettings;
import io.outbox.capture.router.RouterSettings;
import io.outbox.capture.source.CaptureStatus;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.spi.CaptureContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Publishes table changes as events of an outbox. Its background tasks run while that outbox's relay runs. The methods
 * other than {@link #start} need neither to be started. Thread-safe.
 */
public final class Capture {

    private final List<CaptureSource> sources;
    private final AtomicBoolean started = new AtomicBoolean();

    private Capture(Builder builder) {
        CaptureContext context = builder.outbox.captureContext();
        SourceDatabase database = CaptureDialectFactory.createSourceDatabase(
                context.databaseType(), context.transactions().jdbc());
        TriggerDialect dialect = CaptureDialectFactory.createTriggerDialect(context, database.catalog());
        ColumnFilter filter = new ColumnFilter(builder.triggers.excludeColumns(), builder.triggers.includeColumns());
        var polling = new PollingCaptureSource(
                context, database, CaptureDialectFactory::detectSourceDatabase, builder.polled, filter);
        sources = List.of(
                new ChangeCaptureSource(
                        context, database.catalog(), dialect, builder.triggers, polling::listColumnNames),
                new RouterCaptureSource(context, database.catalog(), dialect, builder.triggers, builder.router),
                polling);
    }

    public static Builder builder(Outbox outbox) {
        return new Builder(outbox);
    }

    /**
     * Installs the missing functions and triggers. Every change made after this returns becomes an event; snapshots
     * continue in the background. A second call has no effect.
     *
     * @throws io.outbox.OutboxException if a setting names a missing table or column, or a table cannot be captured
     */
    public void start() {
        if (started.compareAndSet(false, true)) {
            sources.forEach(CaptureSource::start);
        }
    }

    /** Returns the status of every capture that is stored in the database. */
    public List<CaptureStatus> list() {
        return sources.stream()
                .flatMap(source -> source.listStatuses().stream())
                .toList();
    }

    /**
     * Removes a capture and drops its triggers. Changes that are already recorded are still sent. Remove {@code name}
     * from the settings first, or a running instance adds it again.
     *
     * @return whether the capture existed
     */
    public boolean remove(String name) {
        return applyToAllSources(source -> source.removeCapture(name));
    }

    /** Returns the script that installs or updates the triggers, for the database's client. Empty if all are current. */
    public String sql() {
        return sources.stream()
                .flatMap(source -> source.buildScripts().stream())
                .distinct()
                .collect(joining("\n"));
    }

    /**
     * Requests a new snapshot of a table that is captured by triggers or routed. Any running instance performs it.
     *
     * @return whether {@code table} is captured by triggers or routed
     */
    public boolean snapshot(String table) {
        return applyToAllSources(source -> source.requestSnapshot(table));
    }

    /**
     * Ends the exclusion of a column, which is otherwise permanent, and sends the table's rows again if it has snapshots.
     * Remove it from the settings first, or their next application excludes it again.
     *
     * @param column {@code schema.table.column}
     * @return whether the column was excluded by name or by a pattern
     */
    public boolean removeExclusion(String column) {
        return applyToAllSources(source -> source.removeExclusion(column));
    }

    private boolean applyToAllSources(Predicate<CaptureSource> action) {
        return !sources.stream().filter(action).toList().isEmpty();
    }

    public static final class Builder {

        private final Outbox outbox;
        private TriggerSettings triggers = TriggerSettings.DEFAULTS;
        private @Nullable RouterSettings router;
        private final List<PollSettings> polled = new ArrayList<>();

        private Builder(Outbox outbox) {
            this.outbox = outbox;
        }

        public Builder triggers(TriggerSettings settings) {
            triggers = settings;
            return this;
        }

        /** Replaces a Debezium outbox connector. The installation settings of {@link #triggers} apply to it. */
        public Builder router(RouterSettings settings) {
            router = settings;
            return this;
        }

        /** Adds a polled source. */
        public Builder poll(PollSettings source) {
            polled.add(source);
            return this;
        }

        /** Throws an {@link io.outbox.OutboxException} if the database is unsupported, or the router's files are invalid. */
        public Capture build() {
            return new Capture(this);
        }
    }
}
