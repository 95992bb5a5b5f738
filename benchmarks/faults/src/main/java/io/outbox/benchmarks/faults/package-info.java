/** The fault run's command line. */
@NullMarked
package io.outbox.benchmarks.faults;

import org.jspecify.annotations.NullMarked;
