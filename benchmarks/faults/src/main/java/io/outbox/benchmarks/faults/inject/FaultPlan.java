package io.outbox.benchmarks.faults.inject;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** An infinite sequence of faults, in shuffled batches. The first batch has each type once, and later ones follow the weights. */
final class FaultPlan {
    private final RandomGenerator random;
    private final List<FaultType> types;
    private final List<FaultType> remainingTypes;

    FaultPlan(long seed, List<FaultType> types) {
        this.random = new SplittableRandom(seed);
        this.types = types;
        remainingTypes = new ArrayList<>(types);
        Collections.shuffle(remainingTypes, random);
        // First, because an event needs several rounds to become dead, and a short run has few once the servers fail.
        Collections.swap(remainingTypes, remainingTypes.indexOf(FaultType.REJECT_RECORDS), types.size() - 1);
    }

    Fault nextFault() {
        if (remainingTypes.isEmpty()) {
            types.forEach(type -> remainingTypes.addAll(Collections.nCopies(type.weight, type)));
            Collections.shuffle(remainingTypes, random);
        }
        FaultType type = remainingTypes.removeLast();
        return new Fault(
                Duration.ofMillis(random.nextInt(100, 1000)),
                type,
                random.nextInt(type.target.count),
                Duration.ofMillis(random.nextInt(type.minMillis, type.maxMillis + 1)));
    }
}
