/** Verifies a run with plain JDBC and a plain consumer. It may not depend on any other package of the project. */
@NullMarked
package io.outbox.benchmarks.faults.check;

import org.jspecify.annotations.NullMarked;
