package io.outbox.benchmarks.node;

import java.util.Map;

/** A measurement that only the system itself can take. */
public interface Probe {
    Map<String, Double> measure(String topic);
}
