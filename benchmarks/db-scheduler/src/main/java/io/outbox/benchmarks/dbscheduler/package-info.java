/** The system {@code db-scheduler}. */
@NullMarked
package io.outbox.benchmarks.dbscheduler;

import org.jspecify.annotations.NullMarked;
