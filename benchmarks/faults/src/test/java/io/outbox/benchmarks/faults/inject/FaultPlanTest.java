package io.outbox.benchmarks.faults.inject;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.testservers.Product;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FaultPlanTest {
    private final List<FaultType> types = FaultType.listSupported(Product.POSTGRESQL);

    @Test
    void shortRunHasEveryType() {
        assertThat(planFaults(1, types.size())).extracting(Fault::type).containsExactlyInAnyOrder(FaultType.values());
    }

    @Test
    void seedDeterminesPlan() {
        assertThat(planFaults(1, 100)).isEqualTo(planFaults(1, 100)).isNotEqualTo(planFaults(2, 100));
    }

    private List<Fault> planFaults(long seed, int count) {
        return Stream.generate(new FaultPlan(seed, types)::nextFault)
                .limit(count)
                .toList();
    }
}
