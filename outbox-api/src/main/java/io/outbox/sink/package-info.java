/** The interface that a destination implements to receive events from the relay. */
@NullMarked
package io.outbox.sink;

import org.jspecify.annotations.NullMarked;
