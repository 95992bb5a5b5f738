/** The systems {@code hand-written} and, under the profile of that name, {@code none}. */
@NullMarked
package io.outbox.benchmarks.handwritten;

import org.jspecify.annotations.NullMarked;
