package io.outbox.jdbc.internal.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.HeldEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What must be true of the events, worked out from what writers, the sink and the operator saw. */
final class InvariantChecker {

    private final Map<String, Written> committed = new LinkedHashMap<>();
    private final Set<String> arrived = new HashSet<>();
    private final Set<String> acknowledged = new HashSet<>();
    private final Set<String> removed = new HashSet<>();
    private final Map<String, Integer> refusals = new HashMap<>();
    private final Map<String, Written> uncommitted = new HashMap<>();

    /** Recorded, not thrown: the engine would take an error in a sink for an outage. */
    private final List<String> violations = new ArrayList<>();

    /** The event follows those of its key that have committed, and those of its own transaction. */
    void recordWrite(String id, String key, List<String> sameTransaction) {
        Set<String> before = new HashSet<>();
        committed.forEach((other, event) -> {
            if (key != null && key.equals(event.key())) {
                before.add(other);
            }
        });
        sameTransaction.stream()
                .filter(other ->
                        key != null && key.equals(uncommitted.get(other).key()))
                .forEach(before::add);
        uncommitted.put(id, new Written(key, before));
    }

    void recordCommit(List<String> ids) {
        ids.forEach(id -> committed.put(id, uncommitted.remove(id)));
    }

    void recordArrival(String id, boolean withAcknowledgement) {
        if (!committed.containsKey(id)) {
            violations.add("invented: " + id);
        } else if (committed.get(id).before().stream()
                .anyMatch(earlier -> !arrived.contains(earlier) && !removed.contains(earlier))) {
            violations.add("out of order: " + id);
        }
        arrived.add(id);
        if (withAcknowledgement) {
            acknowledged.add(id);
        }
    }

    void recordRefusal(String id) {
        refusals.merge(id, 1, Integer::sum);
    }

    void recordDiscard(String id) {
        removed.add(id);
    }

    void recordErase(String key) {
        committed.forEach((id, event) -> {
            if (key.equals(event.key())) {
                removed.add(id);
            }
        });
    }

    void checkInvariants(List<String> stored, List<HeldEvent> heads) {
        assertThat(violations).isEmpty();
        assertThat(stored).as("stored once").doesNotHaveDuplicates();
        assertThat(stored)
                .as("stored only if committed and not removed")
                .allMatch(id -> committed.containsKey(id) && !removed.contains(id));
        assertThat(committed.keySet())
                .as("never lost")
                .allMatch(id -> stored.contains(id) || acknowledged.contains(id) || removed.contains(id));
        assertThat(heads)
                .as("attempts only for an event's own faults")
                .allMatch(head -> head.attempts() <= refusals.getOrDefault(head.id(), 0));
    }

    private record Written(String key, Set<String> before) {}
}
