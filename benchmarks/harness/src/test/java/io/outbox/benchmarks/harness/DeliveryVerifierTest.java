package io.outbox.benchmarks.harness;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.Workload;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeliveryVerifierTest {
    private final Workload workload = WorkloadTemplate.backlog(2).toWorkload(List.of("orders"), 2);
    private final DeliveryVerifier verifier = new DeliveryVerifier(workload);

    @Test
    void isCompleteOnlyWhenEveryEventArrived() {
        verifier.add(workload.createEvent(1));
        assertThatThrownBy(verifier::verifyComplete).hasMessageContaining("first missing is 0");
        verifier.add(workload.createEvent(0));
        verifier.verifyComplete();
    }

    @Test
    void rejectsDuplicateUnknownEventAndChangedKey() {
        verifier.add(workload.createEvent(0));
        assertThatThrownBy(() -> verifier.add(workload.createEvent(0))).hasMessageContaining("twice");
        assertThatThrownBy(() -> verifier.add(workload.createEvent(2)))
                .hasMessageContaining("differs from the written event");
        assertThatThrownBy(() -> verifier.add(
                        new Event("orders", "other", workload.createEvent(1).payload())))
                .hasMessageContaining("differs from the written event");
    }
}
