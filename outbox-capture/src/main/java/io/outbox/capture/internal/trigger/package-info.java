/** Trigger reconciliation, snapshots, and the stages that convert recorded rows to events. */
@NullMarked
package io.outbox.capture.internal.trigger;

import org.jspecify.annotations.NullMarked;
