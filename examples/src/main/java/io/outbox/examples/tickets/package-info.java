/** A help desk whose table is written by plain SQL. Triggers feed two listener groups, and there is no broker. */
@NullMarked
package io.outbox.examples.tickets;

import org.jspecify.annotations.NullMarked;
