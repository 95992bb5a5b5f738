/** A node is one system's JVM: a Boot application with a {@link OrderService} and a {@link Relay}, driven by the harness. */
@NullMarked
package io.outbox.benchmarks.node;

import org.jspecify.annotations.NullMarked;
