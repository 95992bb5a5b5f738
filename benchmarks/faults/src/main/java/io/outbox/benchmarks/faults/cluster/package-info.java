/** The servers and processes of a run. */
@NullMarked
package io.outbox.benchmarks.faults.cluster;

import org.jspecify.annotations.NullMarked;
