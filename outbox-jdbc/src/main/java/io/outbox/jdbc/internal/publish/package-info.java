/** Binds published events and inbox ids to the caller's transaction. */
@NullMarked
package io.outbox.jdbc.internal.publish;

import org.jspecify.annotations.NullMarked;
