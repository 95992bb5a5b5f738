/** Table changes as events. {@link io.outbox.capture.Capture} is the entry point. */
@NullMarked
package io.outbox.capture;

import org.jspecify.annotations.NullMarked;
