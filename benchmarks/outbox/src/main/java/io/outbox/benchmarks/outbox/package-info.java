/** The system {@code outbox}. */
@NullMarked
package io.outbox.benchmarks.outbox;

import org.jspecify.annotations.NullMarked;
