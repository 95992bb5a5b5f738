package io.outbox.capture.internal.trigger;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table's stored state, compared with its definition and triggers in the catalog.
 *
 * @param plan {@code null} if the table does not exist
 */
record TableDiff(TableState stored, TableState current, TriggerInstaller.@Nullable Plan plan) {

    List<String> statements() {
        return plan == null ? List.of() : plan.statements();
    }

    /** Returns why triggers would miss some changes of the table. */
    Optional<String> findLimitation() {
        return plan == null || plan.limitations().isEmpty()
                ? Optional.empty()
                : Optional.of("Triggers would miss changes of table " + stored.name() + ": "
                        + String.join("; ", plan.limitations())
                        + ". Polling by hash (outbox.capture.poll) detects all changes.");
    }

    Optional<String> findProblem() {
        if (stored.isInPhase(CaptureCheckpoint.Phase.REMOVING)) {
            return Optional.empty();
        }
        if (plan == null) {
            return Optional.of(
                    "Table " + stored.name() + " was dropped or renamed. If that is permanent, remove its capture.");
        }
        String cause = plan.hasGap()
                ? "missing or was disabled, so changes may be unrecorded."
                : "stale: the table or the settings have changed.";
        return findLimitation()
                .or(() -> plan.statements().stream()
                        .findAny()
                        .map(_ -> "A trigger of table " + stored.name() + " is " + cause));
    }
}
