/** Runs the scenarios: starts the servers and a JVM for each system, and takes the measurements. */
@NullMarked
package io.outbox.benchmarks.harness;

import org.jspecify.annotations.NullMarked;
