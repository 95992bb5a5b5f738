package io.outbox.benchmarks.node;

import java.io.Serializable;
import java.time.Instant;

public record Acknowledgement(int partition, long offset, Instant at) implements Serializable {}
