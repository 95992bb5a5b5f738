package io.outbox.capture.internal.trigger;

import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.trigger.TriggerSettings;

/**
 * A table with triggers, as stored in {@code outbox_capture.settings}. Any process can reconcile or remove its triggers
 * from this, whatever its own settings.
 */
public interface TrackedTable {

    TableName name();

    /** Returns what the triggers must record, given the current definition of the {@code table}. */
    TriggerSpec toSpec(Table table);

    /** Returns whether a process with {@code settings} may run DDL on the table. */
    boolean mayInstall(TriggerSettings settings);

    /** Returns whether all rows are sent again after triggers have missed changes. */
    default boolean allowsSnapshot() {
        return false;
    }

    /** Returns whether the existing rows are sent after the first installation. */
    default boolean needsInitialSnapshot() {
        return allowsSnapshot();
    }

    /** Returns the state that results from finding the definition {@code table} in the catalog. */
    default TableState applyTable(Table table, CaptureCheckpoint checkpoint) {
        return new TableState(this, checkpoint);
    }

    /** Returns the state that results from applying this configured definition to the {@code stored} one. */
    default TableState applyTo(TableState stored) {
        return new TableState(this, stored.checkpoint());
    }
}
