/** Detects changes by querying tables and views. */
@NullMarked
package io.outbox.capture.internal.poll;

import org.jspecify.annotations.NullMarked;
