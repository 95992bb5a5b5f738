/** The business transaction, which records every event that it publishes. */
@NullMarked
package io.outbox.benchmarks.faults.ledger;

import org.jspecify.annotations.NullMarked;
