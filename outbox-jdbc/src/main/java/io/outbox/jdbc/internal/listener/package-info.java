/** Listeners: destinations that run inside the round's transaction. */
@NullMarked
package io.outbox.jdbc.internal.listener;

import org.jspecify.annotations.NullMarked;
