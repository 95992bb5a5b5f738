package io.outbox.benchmarks.node;

import java.io.Serializable;
import java.time.Instant;
import java.util.List;

/** When the writers ran.
 *
 * @param commits for a paced workload, the moment just before each transaction's commit */
public record WriteResult(Instant start, Instant end, List<Instant> commits) implements Serializable {}
