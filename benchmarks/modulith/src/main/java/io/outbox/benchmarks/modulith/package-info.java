/** The system {@code modulith}. */
@NullMarked
package io.outbox.benchmarks.modulith;

import org.jspecify.annotations.NullMarked;
