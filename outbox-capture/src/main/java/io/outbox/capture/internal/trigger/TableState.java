package io.outbox.capture.internal.trigger;

import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.trigger.CaptureCheckpoint.Phase;

/** One row of {@code outbox_capture} for a table with triggers. */
public record TableState(TrackedTable definition, CaptureCheckpoint checkpoint) {

    public TableName name() {
        return definition.name();
    }

    boolean isInPhase(Phase phase) {
        return checkpoint.phase() == phase;
    }

    /** Returns whether the triggers have been installed, and are not being removed. */
    boolean isActive() {
        return isInPhase(Phase.SNAPSHOT) || isInPhase(Phase.STREAMING);
    }

    TableState withCheckpoint(CaptureCheckpoint value) {
        return new TableState(definition, value);
    }

    TableState withPhase(Phase phase) {
        return withCheckpoint(checkpoint.withPhase(phase));
    }

    TableState applyTable(Table table) {
        return definition.applyTable(table, checkpoint);
    }
}
