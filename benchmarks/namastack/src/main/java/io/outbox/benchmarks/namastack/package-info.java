/** The system {@code namastack}. */
@NullMarked
package io.outbox.benchmarks.namastack;

import org.jspecify.annotations.NullMarked;
