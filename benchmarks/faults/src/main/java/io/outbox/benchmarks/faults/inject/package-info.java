/** The faults and their schedule. */
@NullMarked
package io.outbox.benchmarks.faults.inject;

import org.jspecify.annotations.NullMarked;
