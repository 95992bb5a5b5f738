/** Breaks a relay from outside, to show that the checker can fail. */
@NullMarked
package io.outbox.benchmarks.faults.sabotage;

import org.jspecify.annotations.NullMarked;
