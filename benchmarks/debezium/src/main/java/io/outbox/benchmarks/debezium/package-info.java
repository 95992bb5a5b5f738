/** The system {@code debezium}. */
@NullMarked
package io.outbox.benchmarks.debezium;

import org.jspecify.annotations.NullMarked;
