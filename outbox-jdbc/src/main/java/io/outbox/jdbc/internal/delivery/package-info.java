/** What a round does: it claims lanes, delivers their events and records the outcomes. */
@NullMarked
package io.outbox.jdbc.internal.delivery;

import org.jspecify.annotations.NullMarked;
