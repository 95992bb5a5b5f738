/** Stores the figures, and shows them as a table and as a chart. */
@NullMarked
package io.outbox.benchmarks.report;

import org.jspecify.annotations.NullMarked;
